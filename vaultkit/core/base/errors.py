"""The one error that vaultkit raises on purpose."""


class VaultkitError(Exception):
    """A refusal or bad input. Nothing was written."""

    def __init__(self, code: str, message: str, fix: str) -> None:
        super().__init__(code, message, fix)
        self.code = code
        self.message = message
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.message} {self.fix}".rstrip()


class TooNew(VaultkitError):
    """A newer vaultkit wrote a file."""


def future_format(what: object, found: object, known: int) -> TooNew:
    return TooNew(
        "future-format",
        f"{what} has format {found}, and this vaultkit reads up to format {known}.",
        "Upgrade vaultkit on this machine.",
    )
