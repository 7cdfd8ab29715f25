"""Finds jobs by what they run: their image, model, script, recipe, flags and variables."""

from tui.catalog.catalog import Catalog
from tui.catalog.compare.siblings import Subject
from tui.catalog.masters.keys import Job
from tui.catalog.recipes.recipe import is_flag
from tui.catalog.recipes.setting import Key
from tui.secrets import is_secret

_LONGEST_VALUE = 200  # nobody types more


class JobSearch:
    """Building it reads every recipe; a search then reads nothing."""

    def __init__(self, catalog: Catalog) -> None:
        self._jobs: dict[str, list[Job]] = {}  # by a text that describes them
        described: dict[Subject, str] = {}
        for job in catalog.jobs:
            variables = (_assignment((name,), value) for name, value in job.variables.items())
            texts = [" ".join((job.row["image"], job.row["model"], *variables)).lower()]
            if subject := catalog.reference(job).subject:
                if subject not in described:
                    described[subject] = _describe(subject)
                texts.append(described[subject])
            for text in texts:
                self._jobs.setdefault(text, []).append(job)

    def jobs_with(self, word: str) -> set[Job]:
        """`word` is any part of a name, of `--flag=value` or of `VARIABLE=value`, in any letter case."""
        spellings = {word.lower(), word.lower().replace("_", "-")}
        return {
            job
            for text, jobs in self._jobs.items()
            if any(each in text for each in spellings)
            for job in jobs
        }


def _describe(subject: Subject) -> str:
    words = [subject.name]
    for key, setting in subject.settings.items():
        words.append(_assignment(key, setting.token))
        if key[-1] != setting.path[-1]:
            words.append(_assignment((*key[:-1], setting.path[-1].lstrip("-")), setting.token))
    return " ".join(words).lower()


def _assignment(key: Key, value: str) -> str:
    if is_flag(key):
        name = "--" + ".".join(key[3:])
    elif key[0] in ("server", "client"):  # a script's flag
        name = f"--{key[-1]}"
    else:
        name = key[-1]
    return name if is_secret(name) else f"{name}={value[:_LONGEST_VALUE]}"
