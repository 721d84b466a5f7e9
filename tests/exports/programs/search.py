"""It imports for a while, and then searches a list."""

import asyncio  # noqa: F401
import email.mime.multipart  # noqa: F401
import unittest.mock  # noqa: F401

vocabulary = [str(number) for number in range(20000)]


def known(token):
    return token in vocabulary


def encode(tokens):
    return [token for token in tokens if known(token) and token != "hunter2"]  # a secret


encode(map(str, range(0, 40000, 16)))
