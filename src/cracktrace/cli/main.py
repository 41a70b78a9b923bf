"""The entry point: commands, and errors turned into messages and exit statuses."""

from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from cracktrace import __version__
from cracktrace.cli.app import open_app, review
from cracktrace.cli.audit import audit
from cracktrace.cli.compare import compare
from cracktrace.cli.evaluate import evaluate, paired
from cracktrace.cli.inspect import demo, inspect
from cracktrace.cli.refitting import fit_decision, train_gauge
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
    result_action="return_value",
)
app.command(open_app, name="app", sort_key=-1)
app.command(demo, sort_key=0)
app.command(inspect, sort_key=1)
app.command(review, sort_key=2)
app.command(compare, sort_key=2.5)
app.command(report, sort_key=3)
app.command(export, sort_key=4)
app.command(marker, sort_key=5)
app.command(audit, sort_key=6)
app.command(train, sort_key=7)
app.command(fit_decision, sort_key=7.5)
app.command(evaluate, sort_key=8)
app.command(study, sort_key=9)
app.command(paired, sort_key=9)
app.command(profile, sort_key=10)
app.command(explain, sort_key=11)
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
        say("Stopped.")
        return 130
