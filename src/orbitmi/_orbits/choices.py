"""The check of an option against its allowed values."""


def check_choice(argument: str, value: object, choices: tuple[str, ...]) -> None:
    """Raise ValueError unless `value` is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        allowed = ", ".join(map(repr, choices))
        raise ValueError(f"{argument} must be one of {allowed}; got {value!r}")
