"""An administrator changes roles, and removes and restores members."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from evals.engine.storage.transactions import lock_by_name
from evals.models import Watch
from skilleval_web.accounts.access import check_role, member, needs
from skilleval_web.accounts.models import Role, User

NO_ACCESS = "none"


@require_POST
@needs(Role.ADMINISTRATOR)
@transaction.atomic
def change_members(request: HttpRequest, user_id: int | None = None) -> HttpResponse:
    """Every button sends the whole table. One in a row also removes or restores that member."""
    # Changes take turns, and each is made by an administrator who stays one. So one always remains.
    lock_by_name("members")
    administrator = User.objects.get(pk=member(request).pk)
    if not administrator.is_active:
        raise PermissionDenied("You have just been removed from the team.")
    check_role(administrator.role, Role.ADMINISTRATOR)
    sent = request.POST
    wanted = {each: sent.get(f"role-{each.pk}", "") for each in User.objects.order_by("username")}
    if user_id is not None:
        wanted[get_object_or_404(User, pk=user_id)] = sent.get("role", "")
    for user, role in wanted.items():
        now = user.role if user.is_active else NO_ACCESS
        seen = sent.get(f"seen-{user.pk}", now)
        if role not in (*Role.values, NO_ACCESS) or role in (seen, now):
            continue
        if user == administrator:
            messages.error(request, "Ask another administrator to change your own role.")
        elif seen != now:
            done = f"given them the {now} role" if user.is_active else "removed them"
            messages.error(
                request, f"{user} was not changed: since you opened the page, someone has {done}."
            )
        else:
            was_active = user.is_active
            _give(user, role)
            messages.success(request, _outcome(user, was_active))
    return redirect("members")


def _give(user: User, role: str) -> None:
    has_access = role != NO_ACCESS
    if has_access != user.is_active:
        # Restoring does this too, for what a request in flight left alive.
        user.session_epoch += 1
        user.revoke_credentials()
    user.is_active, user.role = has_access, role if has_access else user.role
    user.save(update_fields=["is_active", "role", "session_epoch"])


def _outcome(user: User, was_active: bool) -> str:
    if user.is_active == was_active:
        return f"Saved {user}."
    if user.is_active:
        return f"{user} can sign in again. Their old tokens and invitations stay revoked."
    removed = f"Removed {user}. They are signed out, and their tokens and invitations are revoked."
    watches = Watch.objects.filter(started_by=user.username).select_related("skill")
    if skills := ", ".join(sorted(str(watch.skill) for watch in watches)):
        return f"{removed} Their watches go on spending until someone stops them: {skills}."
    return removed
