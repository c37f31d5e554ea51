"""This filter gives the controls that a message came with."""

from django import template

from skilleval_web.pages.controls import controls_in

register = template.Library()
register.filter("controls", controls_in)
