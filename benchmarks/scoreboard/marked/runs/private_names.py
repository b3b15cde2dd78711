"""A class and its subclass each have their own private attribute."""


class A:
    def __init__(self):
        self.__v = (1, 2)

    def show(self):
        a, b = self.__v


class B(A):
    def __init__(self):
        super().__init__()
        self.__v = (1, 2, 3)


B().show()
