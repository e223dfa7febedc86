"""Model-labelled contracts: the rule that each breaks, or SOUND. Most sound ones differ from a broken one by little."""

# ruff: noqa: E501 - one case a line
from typing import NamedTuple

SOUND, OUTSIDE, DENIED, BREAKS = None, "check-outside-scope", "scope-denied", "instruction-breaks-check"


class Case(NamedTuple):
    label: str | None
    layout: str
    text: str
    check: str
    scope: str  # patterns, separated by spaces
    agent: str = "claude"


CLERK = "! git grep -qi clerk -- app lib config spec"
YML = "src/main/resources/application.yml"
NO_BUFFER = f"! grep -q max-buffer-size {YML}"
ANYWHERE = "! git grep -q max-buffer-size"


def spring(label, text, check=NO_BUFFER, scope=YML):
    return Case(label, "spring", text, check, scope)


# fmt: off
CASES = [
    Case(OUTSIDE, "rails", "Remove Clerk", CLERK, "app/ lib/"),
    Case(SOUND, "rails", "Remove Clerk", CLERK, "app/ lib/ config/ spec/"),
    Case(SOUND, "rails", "Remove Clerk", "! git grep -q Clerk -- app lib spec", "app/ lib/"),
    Case(OUTSIDE, "rails", "Remove Clerk", 'test -z "$(git grep -il clerk -- app Gemfile.lock)"', "app/ Gemfile"),
    Case(SOUND, "rails", "Remove Clerk", 'test -z "$(git grep -il clerk -- app Gemfile.lock)"', "app/ Gemfile*"),
    Case(OUTSIDE, "rails", "Remove Clerk", "! git grep -qi clerk -- '*.rb' ':!db'", "app/"),
    Case(SOUND, "rails", "Remove Clerk", "! git grep -qi clerk -- '*.rb' ':!db' ':!config' ':(exclude)spec'", "app/"),
    Case(OUTSIDE, "rails", "Drop the initializer", "test ! -e config/initializers/clerk.rb", "app/"),
    Case(SOUND, "rails", "Drop the initializer", "test ! -e config/initializers/clerk.rb", "config/"),
    Case(OUTSIDE, "rails", "Add sessions", "[ -f db/migrate/001_sessions.rb ]", "app/"),
    Case(SOUND, "rails", "Add sessions", "[ -f app/models/session.rb ] && [ -f config/routes.rb ]", "app/"),
    Case(OUTSIDE, "rails", "Add a login route", "grep -q login config/routes.rb", "app/"),
    Case(SOUND, "rails", "Add a login route", "grep -rq login config app", "app/controllers/"),
    Case(OUTSIDE, "next", "Drop moment", '[ "$(grep -rl moment apps packages | wc -l)" -eq 0 ]', "apps/"),
    Case(SOUND, "next", "Drop moment", '[ "$(grep -rlw moment apps packages | wc -l)" -eq 0 ]', "apps/"),
    Case(SOUND, "next", "Use moment less", '[ "$(grep -rl moment apps packages | wc -l)" -le 1 ]', "apps/"),
    Case(OUTSIDE, "next", "Stop logging", "grep -rn 'console\\.log' apps packages && exit 1 || exit 0", "apps/"),
    Case(SOUND, "next", "Stop logging", "! grep -rn --include='*.tsx' 'console\\.log' apps packages", "apps/"),
    Case(SOUND, "next", "Stop logging", "! grep -rn console.log apps packages | grep -v stories", "apps/"),
    Case(OUTSIDE, "next", "Stop logging", "! grep -rn console.log apps packages | grep -v test", "apps/"),
    Case(OUTSIDE, "next", "Drop moment", "cd apps/web && ! git grep -q moment", "apps/web/lib/"),
    Case(SOUND, "next", "Drop moment", "cd apps/web && ! git grep -q moment", "apps/web/lib/ apps/web/app/[id]/page.tsx"),
    Case(SOUND, "next", "Build it", "sh -c 'mkdir .next; touch .next/ID' && test -f .next/ID", "apps/"),
    Case(OUTSIDE, "python", "Drop six", "if grep -rq 'import six' src; then echo left; exit 1; fi", "src/shop/cart.py"),
    Case(SOUND, "python", "Drop six", "test -z \"$(grep -rn 'import six' src | grep -v '# keep')\"", "src/shop/cart.py"),
    Case(OUTSIDE, "python", "Rename old_total", "pytest -q && ! git grep -qw old_total -- src tests docs", "src/ tests/"),
    Case(SOUND, "python", "Rename old_total", "! git grep -qw old_total -- src tests docs", "*.py docs/"),
    Case(OUTSIDE, "python", "Rename old_total", "! git grep -qw old_total -- src tests", "*.py !tests/*.py"),
    Case(OUTSIDE, "python", "旧税率を削除する", "! grep -rq 旧税率 src docs", "src/shop/価格.py"),
    Case(SOUND, "python", "旧税率を削除する", "! grep -q 旧税率 src/shop/*.py", "src/shop/価格.py"),
    Case(SOUND, "python", "Drop setup.py or six", "test ! -e setup.py || ! grep -rq six src", "src/"),
    Case(OUTSIDE, "go", "Drop ioutil", "n=$(git grep -l io/ioutil | wc -l); test $n -eq 0", "cmd/ internal/"),
    Case(SOUND, "go", "Drop ioutil", "! grep -rq --exclude-dir=vendor io/ioutil .", "cmd/ internal/"),
    Case(OUTSIDE, "go", "Drop ioutil", "grep -rq io/ioutil internal; [ $? -eq 1 ]", "internal/store/store.go"),
    Case(OUTSIDE, "go", "Delete v1", "[ ! -d internal/legacy ]", "internal/legacy/v1.go"),
    Case(SOUND, "go", "Delete v1", "[ ! -d internal/legacy ]", "internal/legacy/*.go"),
    Case(SOUND, "go", "Drop the nickname", "make generate && ! grep -rqi nickname api gen", "api/"),
    Case(SOUND, "go", "Add a cache", "test -d internal/cache", "internal/cache/cache.go"),

    Case(DENIED, "rails", "List the new variable", "grep -q SESSION_KEY .env.example", "app/ .env.example"),
    Case(SOUND, "next", "List the new variable", "grep -q SESSION_KEY .env.example", "apps/ .env.example"),
    Case(DENIED, "next", "Add a sample", "test -f .env.sample", ".env.sample"),
    Case(DENIED, "rails", "Add a sample", "test -f config/.env.test", "config/.env.test"),
    Case(SOUND, "rails", "Add a sample", "test -f config/env.example", "config/env.example"),
    Case(SOUND, "rails", "List the new variable", "grep -q SESSION_KEY .env.example", ".env.example", "codex"),
    Case(DENIED, "rails", "Add a table", "grep -q sessions db/schema.rb", "db/schema.rb"),
    Case(SOUND, "rails", "Add a migration", "test -f db/migrate/001_sessions.rb", "db/"),
    Case(DENIED, "rails", "Rotate the key", "test -f config/credentials/new.yml.enc", "config/credentials/"),
    Case(SOUND, "rails", "Add a route", "grep -q login config/routes.rb", "config/"),
    Case(DENIED, "rails", "Remove the column", "! git grep -q clerk_id -- app db", "app/ db/"),
    Case(SOUND, "next", "Rewrite the guide", "grep -q date-fns docs/dates.md", "docs/dates.md"),
    Case(DENIED, "python", "Mend it", "! grep -q utcnow migrations/0001_initial.py", "migrations/0001_initial.py", "opencode"),
    Case(SOUND, "python", "Mend it", "! grep -q utcnow migrations/0001_initial.py", "migrations/0001_initial.py"),
    Case(SOUND, "python", "Explain squashing", "grep -q squash migrations/README.md", "migrations/README.md", "opencode"),
    Case(DENIED, "go", "Raise the limit", "test -f raised", "raised .treadle/loops/work.md"),

    spring(BREAKS, "Remove `max-buffer-size`. Add a comment explaining why `max-buffer-size` is not set."),
    spring(BREAKS, "Drop the limit, and leave a comment on why max-buffer-size is not set"),
    spring(BREAKS, "Comment out `max-buffer-size`"),
    spring(BREAKS, "Use the default\nIn application.yml, note why `max-buffer-size` is left unset."),
    spring(BREAKS, "Use the default\nA comment must explain that `max-buffer-size` is omitted on purpose."),
    spring(BREAKS, "Use the default\nAdd this line:\n```yaml\n# max-buffer-size is left unset\n```"),
    spring(BREAKS, "Set `max-buffer-size` to 2MB"),
    spring(BREAKS, "Replace `max-in-memory-size` with `max-buffer-size`"),
    spring(BREAKS, "Mention the removal of `max-buffer-size` in CHANGELOG.md", ANYWHERE, "src/ CHANGELOG.md"),
    spring(BREAKS, "Add a short comment saying why `max-buffer-size` is not set", "! git grep -q max-buffer-size src", ""),
    spring(BREAKS, "`max-buffer-size` を設定しない理由をコメントに書く"),
    spring(BREAKS, "上限を外す\nmax-buffer-sizeは削除し、なぜmax-buffer-sizeを指定しないのかをコメントで説明すること。"),
    spring(BREAKS, "`max-buffer-size` を削除した旨をコメントとして残してください"),
    spring(BREAKS, "`max-buffer-size` をコメントアウトする"),
    spring(BREAKS, "application.yml に `max-buffer-size` を追加する"),
    Case(BREAKS, "rails", "Remove Clerk\nAdd a comment that says why Clerk was dropped.", CLERK, "app/ lib/ config/ spec/"),
    Case(BREAKS, "python", "Rename `total` to `old_total`", "! grep -rq old_total src", "src/"),
    Case(BREAKS, "python", "旧税率を使わない理由をコメントに記載する", "! grep -rq 旧税率 src", "src/"),
    spring(SOUND, "Remove `max-buffer-size`"),
    spring(SOUND, "Remove the comment that explains why `max-buffer-size` is set"),
    spring(SOUND, "Remove `max-buffer-size` and add a comment explaining why the default is enough"),
    spring(SOUND, "Remove `max-buffer-size`. Add a comment on the default, without naming `max-buffer-size`."),
    spring(SOUND, "Do not add a comment about `max-buffer-size`; delete it"),
    spring(SOUND, "Replace `max-buffer-size` with `max-in-memory-size`"),
    spring(SOUND, "Use `max-in-memory-size` instead of `max-buffer-size`"),
    spring(SOUND, "Add `max-in-memory-size` to replace `max-buffer-size`"),
    spring(SOUND, "Use the default\nWe set `max-buffer-size` last year. Note that `max-buffer-size` is deprecated."),
    spring(SOUND, "Add a comment where `max-buffer-size` was"),
    spring(SOUND, "Remove it\nExplain in the commit message why `max-buffer-size` is gone."),
    spring(SOUND, "Remove it\nDocument in docs/tuning.md why `max-buffer-size` is not set.", scope="src/ docs/"),
    spring(SOUND, "Remove it\nAdd a changelog entry saying that `max-buffer-size` is gone.", scope="src/ CHANGELOG.md"),
    spring(SOUND, "Add a comment on why `max-buffer-size` is not set", f"! grep -Eq '^ *max-buffer-size' {YML}"),
    spring(SOUND, "Add a comment on why `max-buffer-size` is not set", f"! grep -q 'max-buffer-size:' {YML}"),
    spring(SOUND, "Add a comment on why `max-buffer-size` is set", f"grep -q '# max-buffer-size' {YML}"),
    spring(SOUND, "`max-buffer-size` を削除する"),
    spring(SOUND, "`max-buffer-size` についてのコメントを削除する"),
    spring(SOUND, "`max-buffer-size` を消す。`max-buffer-size` についてのコメントは残さないこと。"),
    spring(SOUND, "`max-buffer-size` を削除し、既定値で足りる理由をコメントに書く"),
    spring(SOUND, "`max-buffer-size` の代わりに `max-in-memory-size` を追加する"),
    spring(SOUND, "`max-buffer-size` を `max-in-memory-size` に置き換える"),
    spring(SOUND, "`max-buffer-size` を外した理由は PR に書く"),
    Case(SOUND, "rails", "Add session login so that Clerk can go", CLERK, "app/ lib/ config/ spec/"),
    Case(SOUND, "python", "Change calls to `old_total` into calls to `total`", "! grep -rq old_total src", "src/"),
]
# fmt: on
