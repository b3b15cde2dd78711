from datetime import timedelta

from django.conf import settings
from django.db import models


class Member(models.Model):
    name = models.CharField(max_length=80)
    email = models.EmailField(unique=True)


class Book(models.Model):
    title = models.CharField(max_length=200)
    year = models.IntegerField()

    def label(self):
        return self.title + " (" + str(self.year) + ")"


class Loan(models.Model):
    book = models.ForeignKey(Book, on_delete=models.CASCADE, related_name="loans")
    member = models.ForeignKey(Member, on_delete=models.CASCADE, related_name="loans")
    taken = models.DateField()
    returned = models.DateField(null=True)

    @property
    def due(self):
        return self.taken + timedelta(days=settings.LOAN_DAYS)
