"""Word files and mail, and the one reader behind every command."""

import io
import json
import zipfile
from email.message import EmailMessage

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from synapse_decisions import InputError, read_document, read_files
from synapse_decisions.inputs.documents.word import read_word


def lease():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft lease"
    document.add_heading("Rent", 1)
    paragraph = document.add_paragraph("The rent is ")
    for xml in (
        "<w:del {}><w:r><w:delText>800</w:delText></w:r></w:del>",
        "<w:moveFrom {}><w:r><w:t>850</w:t></w:r></w:moveFrom>",
        "<w:ins {}><w:r><w:t>900</w:t></w:r></w:ins>",
        '<w:r {}><w:footnoteReference w:id="2"/></w:r>',
    ):
        paragraph._p.append(parse_xml(xml.format(nsdecls("w"))))
    paragraph.add_run(" or less").font.strike = True
    paragraph.add_run(" in secret").font.hidden = True
    paragraph.add_run(" euros.")
    note = '<w:footnote w:id="2"><w:p><w:r><w:t>Bills are extra.</w:t></w:r></w:p></w:footnote>'
    blob = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, blob, document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    table = document.add_table(3, 3)
    for number, text in enumerate(["Floor", "Flat", "Lift", "First", "A", "✓", "", "B", ""]):
        table.cell(*divmod(number, 3)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    document.save(file := io.BytesIO())
    return file.getvalue()


def test_a_word_file_reads_with_its_changes_accepted():
    assert read_word(lease()).text.split("\n\n") == [
        "Draft lease",
        "## Rent",
        "The rent is 900 euros.",
        "Bills are extra.",
        "| Floor | Flat | Lift |\n|---|---|---|\n| First | A | ✓ |\n| First | B |  |",
    ]


def test_an_archive_that_unpacks_far_beyond_its_size_is_refused():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * (40 << 20))
    with pytest.raises(InputError, match="times its size"):
        read_word(file.getvalue())


def mail(text, **options):
    message = EmailMessage()
    message["Subject"] = "Für Zoë"
    message.set_content(text, **options)
    return message


@pytest.mark.parametrize("cte", ["quoted-printable", "base64", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
def test_a_mail_is_decoded(tmp_path, cte, charset):
    text = "Zoë owes " + "12500 euros, " * 20 + "in all."
    (path := tmp_path / "a.eml").write_bytes(mail(text, cte=cte, charset=charset).as_bytes())
    assert read_document(path).text == f"Subject: Für Zoë\n\n{text}"


def test_attachments_are_read_or_listed(tmp_path, cli):
    message = mail("Old 5 new 6.")
    message.add_alternative("<s>Old 5</s> new 6.", subtype="html")
    message.add_attachment(lease(), "application", "octet-stream", filename="lease.docx")
    message.add_attachment(mail("An earlier note."))
    message.add_attachment(b"\x89PNG", "image", "png", filename="scan.png")
    (path := tmp_path / "a.eml").write_bytes(message.as_bytes())
    files = read_files(tmp_path)
    text = files.sources[0].text
    assert [part in text for part in ("new 6.", "The rent is 900", "An earlier note.", "Old 5")] == [
        True
    ] * 3 + [False]
    assert "'scan.png'" in files.unread[0].detail
    assert (
        "scan.png"
        in cli("classify", "--provider", "rules", "--claim", "A.", "--source-file", path, status=2).stderr
    )


def test_every_command_reads_a_file_alike(tmp_path, cli, hosted, configure):
    configure({"hosted": hosted.entry()}, network_backends=True)
    (page := tmp_path / "a.html").write_bytes("<p>Café <s>shut</s> open.</p>".encode("cp1252"))
    (questions := tmp_path / "q.json").write_text(json.dumps({"type": "noul", "instructions": "Is it open?"}))
    (rows := tmp_path / "rows.csv").write_text("text\nA row.\n")
    for command in (
        ["classify", "--claim", "It is open.", "--source-file", page],
        ["ask", "--questions", questions, "--state-file", page],
        ["verify", "--claim", "It is open.", page],
        ["map", rows, "--questions", questions, "--context-file", page],
    ):
        assert "--encoding" in cli(*command, "--provider", "rules", status=2).stderr
        cli(*command, "--encoding", "cp1252", "--provider", "hosted", "--scope", "public")
        assert hosted.requests[-1].body["state"].startswith("Café open.")
