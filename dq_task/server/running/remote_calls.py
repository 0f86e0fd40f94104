"""What `dq run --server` sends: its files, and how to print their result."""

from dataclasses import replace
from pathlib import PurePath
from typing import Annotated, Literal

from pydantic import Base64Bytes, Field

from dq_task.errors import InputError, Mistake, MistakesError, mistakes_of
from dq_task.inputs.documents import Document, load_document
from dq_task.printing.view import View
from dq_task.server.values import Form

MOST_FILES = 1000
MOST_ROWS = 1000

_Path = Annotated[str, Field(max_length=4096)]


class SentFile(Form):
    label: _Path = Field(description="Its path as it was given, or `-`. The server opens no file by it")
    absolute_path: _Path = ""
    content: Base64Bytes

    @property
    def name(self) -> str:
        return "checks" if self.label == "-" else PurePath(self.label).stem

    def document(self, user_id: int) -> Document:
        label = "standard input" if self.label == "-" else self.label
        sent_from = self.absolute_path and f"{user_id}:{self.absolute_path}"
        return replace(load_document(self.content, label), name=self.name, sent_from=sent_from)


class RemoteCall(Form):
    files: Annotated[list[SentFile], Field(min_length=1, max_length=MOST_FILES)]
    batch_name: _Path = Field("", description="For a folder, or several files")
    form: Literal["text", "json", "junit"] = "text"
    show_rows: Annotated[int, Field(ge=0, le=MOST_ROWS)] = 0
    width: Annotated[int, Field(ge=0, le=100_000)] = 80
    is_terminal: bool = False
    outputs: Annotated[str, Field(pattern=r"^\w+$", max_length=255)] | None = None

    @property
    def view(self) -> View:
        return View(self.form, self.show_rows, self.width, self.is_terminal, self.outputs)

    def source(self, user_id: int) -> Document | list[Document]:
        documents, mistakes = [], list[Mistake]()
        for file in self.files:
            try:
                documents.append(file.document(user_id))
            except InputError as error:
                mistakes += mistakes_of(error)
        if mistakes:
            raise MistakesError(mistakes)
        return documents if self.batch_name or documents[1:] else documents[0]
