"""An examiner whose worker dies on one photo. Workers import it by name."""

import os

from cracktrace.pipeline.jobs import Examiner


class DyingExaminer(Examiner):
    def __call__(self, job):
        if job.name == "07.jpg":
            os._exit(9)
        return super().__call__(job)
