"""Texts for speech that is made line by line."""

import io
import zipfile


def sentences(count):
    """No two are the same. Sixty make a long text."""
    return [f"This is sentence number {number} of the book." for number in range(count)]


def epub(title, chapters):
    """`chapters` maps each heading to its paragraph."""
    names = [f"c{number}" for number in range(len(chapters))]
    items = "".join(f'<item id="{name}" href="{name}.xhtml" media-type="application/xhtml+xml"/>' for name in names)
    spine = "".join(f'<itemref idref="{name}"/>' for name in names)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as book:
        book.writestr("mimetype", "application/epub+zip")
        book.writestr(
            "META-INF/container.xml",
            '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container" version="1.0"><rootfiles>'
            '<rootfile full-path="book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>',
        )
        book.writestr(
            "book.opf",
            '<package xmlns="http://www.idpf.org/2007/opf" version="3.0">'
            f'<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{title}</dc:title></metadata>'
            f"<manifest>{items}</manifest><spine>{spine}</spine></package>",
        )
        for name, (heading, paragraph) in zip(names, chapters.items(), strict=True):
            body = f"<body><h1>{heading}</h1><p>{paragraph}</p></body>"
            book.writestr(f"{name}.xhtml", f'<html xmlns="http://www.w3.org/1999/xhtml">{body}</html>')
    return content.getvalue()
