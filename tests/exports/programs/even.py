"""Its time is spread over four functions."""


def first():
    return sum(number for number in range(100_000))


def second():
    return sum(number for number in range(100_000))


def third():
    return sum(number for number in range(100_000))


def fourth():
    return sum(number for number in range(100_000))


for _ in range(60):
    first(), second(), third(), fourth()
