from collections import defaultdict

from django.db.models import Count
from pydantic import BaseModel

from shelf.fines import notice_for
from shelf.models import Book, Loan


class Popular(BaseModel):
    title: str
    times: int


def popular(limit=3):
    books = Book.objects.annotate(times=Count("loans")).order_by("-times", "title")
    return [Popular(title=book.label(), times=book.times) for book in books[:limit]]


def overdue(today):
    notices = defaultdict(list)
    for loan in Loan.objects.filter(returned__isnull=True).select_related("member"):
        if loan.due < today:
            notices[loan.member.name].append(notice_for(loan, today))
    lines = []
    for name, owed in sorted(notices.items()):
        total = sum(notice.amount for notice in owed)
        lines.append("{name}: {count} late, {total:.2f}".format(name=name, count=len(owed), total=total))
    return "\n".join(lines)
