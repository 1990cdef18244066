"""Drawing a form again after it was refused, with what was typed and what was wrong."""

from dataclasses import dataclass

from notion_fleet.base.text import fingerprint
from notion_fleet.contract.panel import Form


@dataclass(frozen=True)
class Refusal:
    status: int
    notice: str
    form: Form
    field: str | None = None


@dataclass(frozen=True)
class FormState:
    id: str
    refusal: Refusal | None

    def value(self, name: str, stored: str = "") -> str:
        """Gives what was typed. A field that was left as it was drawn shows what is stored now."""
        sent = self.refusal.form if self.refusal else Form()
        return sent[name] if sent[name] != sent[f"was_{name}"] else stored

    def error(self, name: str) -> str | None:
        return self.refusal.notice if self.refusal and self.refusal.field == name else None


@dataclass(frozen=True)
class Forms:
    refusal: Refusal | None

    def state(self, action: str, subject: str) -> FormState:
        """The id stays with the subject, so that typed text never moves to another form."""
        form_id = f"{action}-{fingerprint(subject)[:10]}"
        is_refused = self.refusal and self.refusal.form["form"] == form_id
        return FormState(form_id, self.refusal if is_refused else None)
