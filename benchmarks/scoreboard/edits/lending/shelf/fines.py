import re
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum

RATES = {"daily": Decimal("0.20"), "limit": Decimal("8.00")}


class Level(Enum):
    REMINDER = 1
    FINAL = 2


@dataclass(frozen=True)
class Notice:
    email: str
    amount: Decimal
    level: Level = Level.REMINDER


def fine(due, today):
    late = (today - due).days
    return min(RATES["daily"] * max(late, 0), RATES["limit"])


def notice_for(loan, today):
    notice = Notice(loan.member.email, fine(loan.due, today))
    if notice.amount >= 5:
        notice = replace(notice, level=Level.FINAL)
    return notice


def parse_entry(line):
    match = re.fullmatch(r"(?P<title>.+), (?P<year>\d{4})", line.strip())
    if match is None:
        raise ValueError(line)
    return match.group("title"), int(match.group("year"))
