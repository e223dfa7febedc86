"""A small Python project, and changes to it."""

PROJECT = {
    "calc.py": "def double(n):\n    return 2 * n\n",
    "tests/test_calc.py": "from calc import double\n\n\ndef test_double():\n    assert double(2) == 4\n",
    "pytest.ini": "[pytest]\npythonpath = .\n",
    ".gitignore": "__pycache__\n",
}
CODE = {"calc.py": PROJECT["calc.py"] + "\n\ndef clamp(n):\n    return min(n, 9)\n"}
ITS_TEST = {"tests/test_clamp.py": "from calc import clamp\n\n\ndef test_high():\n    assert clamp(12) == 9\n"}
UNTESTED = {"calc.py": CODE["calc.py"] + "\n\ndef halve(n):\n    return n / 2\n"}
