"""Settings in scikit-learn's manner, without the second that importing it takes."""

from inspect import signature
from typing import Any, Self


class Parameters:
    """The constructor's arguments are kept as attributes of the same names."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in sorted(signature(type(self)).parameters)}

    def set_params(self, **parameters: Any) -> Self:
        vars(self).update(parameters)
        return self
