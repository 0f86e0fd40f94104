"""What `dq run --server` sends: its files, and how to print their result."""

from collections.abc import Mapping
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
    includes: dict[_Path, _Path] = Field({}, description="For each name under its `include`, a key of `files_of_sets`")

    @property
    def name(self) -> str:
        return "checks" if self.label == "-" else PurePath(self.label).stem

    def document(self, sent_from: str, sent_along: Mapping[str, Document]) -> Document:
        if self.label == "-":
            return load_document(self.content, "standard input")
        return replace(
            load_document(self.content, self.label), name=self.name, sent_from=sent_from, sent_along=sent_along
        )

    def included(self, sets: Mapping[str, Document]) -> dict[str, Document]:
        return {name: sets[path] for name, path in self.includes.items() if path in sets}


class RemoteCall(Form):
    files: Annotated[list[SentFile], Field(min_length=1, max_length=MOST_FILES)]
    files_of_sets: dict[_Path, SentFile] = Field({}, max_length=MOST_FILES, description="By their real paths")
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
        documents, mistakes, sets = [], list[Mistake](), self._sets()
        for file in self.files:
            try:
                sent_from = file.absolute_path and f"{user_id}:{file.absolute_path}"
                documents.append(file.document(sent_from, file.included(sets)))
            except InputError as error:
                mistakes += mistakes_of(error)
        if mistakes:
            raise MistakesError(mistakes)
        return documents if self.batch_name or documents[1:] else documents[0]

    def _sets(self) -> dict[str, Document]:
        """They are linked once all are read, since they may include each other."""
        links: dict[str, dict[str, Document]] = {path: {} for path in self.files_of_sets}
        sets = {path: file.document(path, links[path]) for path, file in self.files_of_sets.items()}
        for path, file in self.files_of_sets.items():
            links[path].update(file.included(sets))
        return sets
