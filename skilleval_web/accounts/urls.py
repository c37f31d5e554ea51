from django.contrib.auth.views import LogoutView
from django.urls import path

from skilleval_web.accounts import joining, members, roles, signing_in, single_sign_on, tokens
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role

urlpatterns = [
    path("sign-in", signing_in.sign_in, name="sign-in"),
    path("sign-in/oidc", single_sign_on.sign_on, name="sign-on"),
    path("sign-in/oidc/callback", single_sign_on.signed_on, name="signed-on"),
    path("sign-out", needs(Role.VIEWER)(LogoutView.as_view()), name="sign-out"),
    path("join/<slug:secret>", joining.join, name="join"),
    path("team/password", signing_in.change_password, name="password"),
    path("team/members", members.member_list, name="members"),
    path("team/members/roles", roles.change_members, name="change-members"),
    path("team/members/<id:user_id>", roles.change_members, name="change-member"),
    path("team/invitations/<id:invitation_id>/revoke", members.revoke_invitation, name="uninvite"),
    path("team/tokens", tokens.token_list, name="tokens"),
    path("team/tokens/<id:token_id>/revoke", tokens.revoke_token, name="revoke-token"),
]
