"""The one rule for options: a value other than the default must be read by some stage."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from textfs.errors import UnreadOptionError
from textfs.learners.table import CLASSIFIERS, classifier_of
from textfs.option import flag_name
from textfs.settings import TrainSettings

_REMEDIES = {
    **{each.parameters[0]: f"give --classifier {name}" for name, each in reversed(CLASSIFIERS.items())},
    "vote_balance": "give --classifier knn",
    "max_time": "give a selector that searches, or --auto",
    "voting": "add --ensemble N",
}


def unread(settings: TrainSettings) -> list[str]:
    """The settings that differ from their defaults, and that no stage would read. A selector's own have a dot."""
    read = set(classifier_of(settings).parameters)
    if settings.ensemble:
        read.add("voting")
    names = [name for name in _REMEDIES if name not in read and getattr(settings, name) != getattr(TrainSettings, name)]
    if not names and not settings.selector_params:  # the plain command must not wait for scikit-learn
        return []
    from textfs.recipe.selectors import bare_selector
    from textfs.selection.own import OwnSelector

    selector, given = bare_selector(settings), settings.selector_params
    idle = set(getattr(selector, "idle_parameters", ()))
    read = selector.get_params(deep=False).keys() - idle - set(given)
    read &= {"max_time"} if isinstance(settings.selector, OwnSelector) else read
    return [name for name in names if name not in read] + [f".{name}" for name in given if name in idle]


def without_unread(settings: TrainSettings, keeping: Collection[str] = ()) -> TrainSettings:
    """What no stage would read goes back to its default, unless it is among those to keep."""
    names = set(unread(settings)) - set(keeping)
    parameters = {name: value for name, value in settings.selector_params.items() if f".{name}" not in names}
    usual = {name: getattr(TrainSettings, name) for name in names & _REMEDIES.keys()}
    return replace(settings, selector_params=parameters, **usual)


def refuse_unread(runs: Sequence[TrainSettings]) -> None:
    """Refuse what none of these runs would read."""
    lists = list(map(unread, runs))
    for name in dict.fromkeys(name for names in lists for name in names):
        if all(
            name in names or (name[0] == "." and name[1:] not in run.selector_params)
            for run, names in zip(runs, lists, strict=True)
        ):
            flag = f"--param {name[1:]}" if name[0] == "." else flag_name(name)
            error = UnreadOptionError(
                f"{flag} has no effect with --selector {runs[-1].selector} and --classifier {runs[-1].classifier}: "
                f"drop it, or {_REMEDIES.get(name, 'give another --param fitness')}."
            )
            error.option = name
            raise error
