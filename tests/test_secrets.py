import random
import re
from urllib.parse import quote, quote_plus

import pytest

from svrbench.secrets import shown_address, without_secrets, without_secrets_of

FORMS = [
    "postgresql://bob:{}@host:5432/db",
    "https://bob:{}@host",
    "tcp://:{}@host:8786",
    "postgresql://bob@host/db?password={}",
    "postgresql://host:5432/db?sslpassword={}&sslmode=require",
    "mssql+pyodbc://host/db?driver=x&PWD={}",
    "https://host/mlflow?access_token={}",
    "mssql+pyodbc:///?odbc_connect=DRIVER=x;UID=bob;PWD={};DATABASE=db",
    "mssql+pyodbc:///?odbc_connect=DRIVER%3Dx%3BPWD%3D{}%3BDATABASE%3Ddb",
]


def passwords():
    """Words that start with Zq, which nothing else here has, between awkward characters."""
    rng = random.Random(0)
    for _ in range(100):
        words = [f"Zq{rng.randrange(99)}{rng.choice('/@ :?#&;%+!$é')}" for _ in range(3)]
        yield rng.choice([str, quote, quote_plus])("".join(words) + "Zq")


@pytest.mark.parametrize("form", FORMS)
def test_no_part_of_a_password_is_left(form):
    for password in passwords():
        address = form.format(password)
        assert "Zq" not in without_secrets(f"Cannot open {address}. Try again.")
        assert "Zq" not in shown_address(address)
        message = f"Cannot open {shown_address(address)}. Try again."
        assert without_secrets(message) == message


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("postgresql://bob:12 3/4@host/db", "postgresql://***@host/db"),
        ("bob:a b@host:8786", "***@host:8786"),
        ("postgresql+psycopg://bob@host:5432/db", "postgresql+psycopg://bob@host:5432/db"),
        ("https://token@host/", "https://***@host/"),
        ("mysql://host/db?passwd=a b&charset=utf8", "mysql://host/db?passwd=***&charset=utf8"),
        ("DSN=x;PWD={a;b=c}}d};UID=bob", "DSN=x;PWD=***;UID=bob"),
        ("host=x password='a b' user=bob", "host=x password=*** user=bob"),
        ("sqlite:///C:/me@work/runs.db", "sqlite:///C:/me@work/runs.db"),
    ],
)
def test_the_rest_of_an_address_is_shown(address, shown):
    assert shown_address(address) == shown


@pytest.mark.parametrize(
    "text",
    [
        "Open http://127.0.0.1:5000/#/experiments/1?viewStateShareKey=svrbench, or ask me@work.",
        "Table:  http://[::1]:5000/#/runs?workflowType=machine_learning&viewStateShareKey=svrbench",
        "svrbench sweep --param key=1 --param token=2 --drop password",
        "The columns password_length and secret are constant.",
        "file:///home/me@work/mlruns",
    ],
)
def test_text_without_a_secret_is_unchanged(text):
    assert without_secrets(text) == text


def test_a_password_that_a_driver_repeats_in_pieces_is_hidden():
    address = "postgresql://bob:Zq1@Zq2%2FZq3@host/db"
    said = f"For {address}: no host 'zq2%2fzq3@host', port 'Zq1', password Zq1@Zq2/Zq3, user bob"
    cleaned = without_secrets_of(address, said)
    assert not re.search("zq", cleaned, re.IGNORECASE)
    assert cleaned.startswith("For postgresql://***@host/db: no host")
    assert cleaned.endswith("user bob")
