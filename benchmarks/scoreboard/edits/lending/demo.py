import json
import os
from datetime import date

import django
from django.core.management import call_command

os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
django.setup()


def main():
    from shelf.fines import parse_entry
    from shelf.models import Book, Loan, Member
    from shelf.reports import overdue, popular

    call_command("migrate", run_syncdb=True, verbosity=0)
    member, _ = Member.objects.get_or_create(email="ada@example.org", defaults={"name": "Ada"})
    for number, line in enumerate(["Tides, 1998", "Salt Roads, 2004"]):
        title, year = parse_entry(line)
        book = Book.objects.create(title=title, year=year)
        Loan.objects.create(book=book, member=member, taken=date(2024, 1, 5 + number))
    today = date.fromisoformat("2024-03-01")
    print(overdue(today))
    print(member.loans.count(), Loan.objects.filter(book__year__gte=2000).exists())
    print(json.dumps({"day": today.isoformat(), "top": [entry.model_dump() for entry in popular()]}))


if __name__ == "__main__":
    main()
