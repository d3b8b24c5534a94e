"""The cells of an xlsx sheet that look empty to the reader of workbooks, and are not."""

import io
import re
import zipfile
from typing import IO
from xml.etree import ElementTree

_ERROR_OR_FORMULA = re.compile(rb"""t=["']e["']|[<:]f[\s/>]""")


def cells_without_values(stream: IO[bytes], title: str) -> list[str]:
    """The addresses of errors such as #N/A, and of formulas that were saved with no result."""
    if not zipfile.is_zipfile(stream):
        return []
    with zipfile.ZipFile(stream) as archive:
        xml = _sheet_xml(archive, title)
    found = []
    if _ERROR_OR_FORMULA.search(xml):
        for _, element in ElementTree.iterparse(io.BytesIO(xml)):
            if element.tag.endswith("}row"):
                found += [cell.get("r", "?") for cell in element if _has_no_value(cell)]
                element.clear()
    return found


def _has_no_value(cell: ElementTree.Element) -> bool:
    # A formula whose result is the empty text has the type "str".
    is_uncomputed = cell.find("{*}f") is not None and not cell.findtext("{*}v") and cell.get("t") != "str"
    return is_uncomputed or cell.get("t") == "e"


def _sheet_xml(archive: zipfile.ZipFile, title: str) -> bytes:
    members = {name.lower(): name for name in archive.namelist()}

    def read(path: str) -> bytes:
        return archive.read(members[path.lower()]) if path.lower() in members else b"<none/>"

    sheets = ElementTree.fromstring(read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = next((sheet.attrib for sheet in sheets if sheet.get("name") == title), {})
    ids = [value for name, value in attributes.items() if name.endswith("}id")]
    links = ElementTree.fromstring(read("xl/_rels/workbook.xml.rels"))
    target = next((link.get("Target", "") for link in links if link.get("Id") in ids), "")
    return read(target[1:] if target.startswith("/") else f"xl/{target}")
