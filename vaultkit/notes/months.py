"""The English months, as they are written in names, notes and questions."""

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Parts of patterns for lower-case text.
YEAR = r"(?P<year>(?:19|20)\d\d)"
MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)


def month_number(month: str) -> int:
    """Return the number of a month that is given in digits, or as `MONTH` matched it."""
    return int(month) if month.isdigit() else MONTHS.index(month[:3]) + 1
