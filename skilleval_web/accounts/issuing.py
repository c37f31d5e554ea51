"""The form that issues a token or an invitation, once however often it is sent."""

from uuid import uuid4

from django import forms
from django.contrib import messages
from django.db import IntegrityError, transaction
from django.http import HttpRequest

from skilleval_web.accounts.access import member
from skilleval_web.accounts.models import Credential


class IssuingForm(forms.Form):
    """A subclass gives the `name` and the `role`."""

    form_id = forms.UUIDField(required=False, initial=uuid4, widget=forms.HiddenInput)

    def issue(self, kind: type[Credential], request: HttpRequest) -> str:
        """Give the new secret, or nothing if this form has been sent before."""
        try:
            with transaction.atomic():
                return kind.issue(**self.cleaned_data, issuer=member(request))
        except IntegrityError:
            messages.warning(
                request,
                f"That {kind._meta.verbose_name} was made already, and is not shown again. "
                "If you did not copy it, revoke it and make another.",
            )
            return ""
