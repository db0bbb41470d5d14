"""What selectors that are built on other selectors share."""

from typing import Any

from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import has_fit_parameter

from textfs.errors import SettingsError
from textfs.selection.base import Selector


class Wrapper(Selector):
    """Accepts the input that all of its members accept."""

    def _members(self) -> list[Any]:
        raise NotImplementedError

    def _checked_members(self) -> list[Selector]:
        members = self._members()
        if not members or not all(isinstance(member, Selector) for member in members):
            raise SettingsError(
                f"{type(self).__name__} is built on selectors of textfs.selection, such as InformationGain(), "
                f"not on {members!r}."
            )
        return members

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        members = [member for member in self._members() if isinstance(member, Selector)]
        tags.input_tags.positive_only = any(get_tags(member).input_tags.positive_only for member in members)
        return tags


def takes_weights(selector: Selector) -> bool:
    """Whether sample weights given to `selector` would be used, by all of its members if it has any."""
    members = selector._checked_members() if isinstance(selector, Wrapper) else []
    return has_fit_parameter(selector, "sample_weight") and all(map(takes_weights, members))
