"""The entry point: commands, and errors turned into messages and exit statuses."""

from collections.abc import Sequence

from cyclopts import App, CycloptsError, Group, Parameter

from cracktrace import __version__
from cracktrace.cli.app import open_app, review
from cracktrace.cli.audit import audit
from cracktrace.cli.compare import compare
from cracktrace.cli.evaluate import evaluate, paired
from cracktrace.cli.inspect import demo, inspect
from cracktrace.cli.refitting import fit_decision, train_gauge
from cracktrace.cli.register import issue, register
from cracktrace.cli.research import explain, profile, study
from cracktrace.cli.results import export, marker, report
from cracktrace.cli.terminal import say
from cracktrace.cli.train import train
from cracktrace.core.errors import CracktraceError, MissingExtraError, UsageError

app = App(
    name="cracktrace",
    help="Trace and measure cracks in photos of roads, concrete and steel.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
_INSPECTING, _RESEARCH = Group.create_ordered("Inspecting"), Group.create_ordered("Research")
app.command(open_app, name="app", group=_INSPECTING, sort_key=-1)
for group, commands in (
    (_INSPECTING, (demo, marker, inspect, review, register, report, export, issue, compare)),
    (_RESEARCH, (audit, train, fit_decision, evaluate, study, paired, profile, explain)),
):
    for place, command in enumerate(commands):
        app.command(command, group=group, sort_key=place)  # type: ignore[call-overload]
app.command(train_gauge, show=False)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. 0: all done. 1: some or all of it failed. 2: the call was wrong."""
    try:
        return int(app(arguments, exit_on_error=False) or 0)
    except CycloptsError:  # It has printed its message.
        return 2
    except (CracktraceError, OSError) as error:
        say(f"Error: {error}")
        return 2 if isinstance(error, UsageError | MissingExtraError) else 1
    except KeyboardInterrupt:
        say("Stopped. To carry on, run the same command.")
        return 130
