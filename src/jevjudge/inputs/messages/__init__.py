"""Messages in any provider's form, read into one typed form and rendered one way.

`model` is the typed form. Each provider's or framework's file knows only its own messages and parts.
`reader` tries them in turn, `envelopes` finds the messages in a request or a reply, `written` decodes
values that were saved as text, and `rendering` makes the turns that a judge sees.
"""
