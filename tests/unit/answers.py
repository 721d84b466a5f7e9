"""Get the answer for exports, as `analyze` does."""

from plugins.plugin_utils._cli import report_files, report_reader
from plugins.plugin_utils._profiler.advice import summary


def answer_for(*paths):
    with report_reader.read(report_files.of_job(paths)) as job:
        return summary.of(job.measured), job.measured


def found(answer):
    return [observation["id"] for observation in answer["observations"]]


def shares(account):
    """The parts that are worth a percent, in whole percents."""
    percents = {part: round(100 * seconds / account["seconds"]) for part, seconds in account["parts"].items()}
    return {part: percent for part, percent in percents.items() if percent}
