"""Has a model read an invoice, with the generated `invoices` package.

    pip install generated/invoices openai
    python examples/read_invoice.py specs/invoices/assets/acme.png

The SDK reads OPENAI_API_KEY and, for another server, OPENAI_BASE_URL.
"""

import argparse
import sys
from pathlib import Path

from invoices import OutputError, read_scan, read_text
from openai import OpenAI


def main(file: Path) -> None:
    is_text = file.suffix == ".txt"
    prompt = (
        read_text(text=file.read_text("utf-8")) if is_text else read_scan(scan=file)
    )
    reply = OpenAI().chat.completions.create(**prompt.to_openai())
    try:
        invoice = prompt.parse(reply.choices[0].message.content)
    except OutputError as error:
        sys.exit(f"{error}\nThe model said: {error.text}")
    print(f"{invoice['vendor']}: {invoice['total']:.2f} {invoice['currency']}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Read an invoice with a model.")
    parser.add_argument("file", type=Path, help="a picture, or a .txt file")
    main(parser.parse_args().file)
