"""Checklist items with contracts, and a project in which one word is spread over three folders."""

FILES = {"app/a.rb": "Clerk\n", "config/clerk.rb": "Clerk\n", "spec/auth.rb": "clerk\n"}
GONE = "! git grep -qi clerk -- app config spec"


def item(name, check=None, scope=None, title=None, **more):
    fields = {"id": name, "check": check, "scope": scope, **more}
    lines = [
        f"  - {key}: `{value}`\n"
        for key, values in fields.items()
        for value in ([values] if isinstance(values, str) else values or [])
    ]
    return f"- [ ] {title or name}\n{''.join(lines)}"
