"""Reading a PDF: the words on a page, their layout, and the document's text."""
