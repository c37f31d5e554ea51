"""API tokens. Members see their own, and administrators everybody's."""

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from skilleval_web.accounts.access import member, needs, posted
from skilleval_web.accounts.issuing import IssuingForm
from skilleval_web.accounts.models import Role, Token, User


class TokenForm(IssuingForm):
    name = forms.CharField(max_length=100, help_text="Where it will be used.")
    role = forms.ChoiceField(initial=Role.EDITOR, help_text="Starting a run takes an editor.")

    def __init__(self, request: HttpRequest, *, is_blank: bool = False) -> None:
        super().__init__(None if is_blank else posted(request))
        held = Role(member(request).role)
        self.fields["role"].choices = [(r, r.label) for r in Role if held.includes(r)]  # type: ignore[attr-defined]


@never_cache
@needs(Role.VIEWER)
def token_list(request: HttpRequest) -> HttpResponse:
    form = TokenForm(request)
    secret = ""
    if form.is_valid():
        secret = form.issue(Token, request)
        form = TokenForm(request, is_blank=True)
    context = {"form": form, "secret": secret, "tokens": _visible_to(member(request))}
    return render(request, "accounts/tokens.html", context)


@needs(Role.VIEWER)
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(_visible_to(member(request)), pk=token_id)
    if request.method != "POST":
        return render(request, "accounts/revoke_token.html", {"token": token})
    token.revoke()
    messages.success(request, f"The token {token} is revoked. Whatever uses it is now refused.")
    return redirect("tokens")


def _visible_to(user: User) -> QuerySet[Token]:
    return Token.live() if user.can_administer else Token.live().filter(issuer=user)
