"""Small projects, laid out as Rails, Next.js, Python, Go and Spring Boot projects are. The contents are invented."""

import json


def _claude(*deny):
    return json.dumps({"permissions": {"deny": deny}})


LAYOUTS = {
    "rails": {
        "Gemfile": 'gem "rails"\ngem "clerk-sdk-ruby"\n',
        "Gemfile.lock": "clerk-sdk-ruby (4.0.0)\n",
        "README.md": "Sign in with Clerk.\n",
        "CHANGELOG.md": "# Changes\n",
        ".env.example": "CLERK_SECRET_KEY=\n",
        ".claude/settings.json": _claude("Read(./.env*)", "Edit(/db/schema.rb)", "Read(./config/credentials/**)"),
        "app/controllers/application_controller.rb": "include Clerk::Authenticatable\n",
        "app/models/user.rb": "validates :clerk_id\nbefore_filter :audit\n",
        "app/views/layouts/application.html.erb": "<%= clerk_script %>\n",
        "config/initializers/clerk.rb": "Clerk.configure\n",
        "config/credentials/production.yml.enc": "x\n",
        "config/routes.rb": "root 'home#index'\n",
        "db/schema.rb": 't.string "clerk_id"\n',
        "lib/tasks/sync.rake": "Clerk::SDK.new\n",
        "spec/support/auth.rb": "stub_clerk\n",
        "spec/models/user_spec.rb": "describe User\n",
    },
    "next": {
        "package.json": '{"dependencies": {"moment": "2"}}\n',
        ".env.example": "API_URL=\n",
        ".gitignore": "node_modules/\n.next/\n",
        ".claude/settings.json": _claude("Read(./.env*)", "Read(!.env.example)", "Bash(rm:*)", "Write(./docs/**)"),
        "apps/web/app/[id]/page.tsx": "import moment from 'moment'\nconsole.log(1)\n",
        "apps/web/lib/date.ts": "import moment from 'moment'\n",
        "apps/web/lib/api.ts": "const url = process.env.LEGACY_URL\n",
        "apps/web/pages/old.tsx": "export const getInitialProps = 1\n",
        "packages/ui/src/Button.tsx": "// momentary state\nexport const Button = 1\n",
        "packages/ui/src/Button.stories.js": "console.log('story')\n",
        "docs/dates.md": "We use moment.\n",
    },
    "python": {
        "pyproject.toml": '[project]\nname = "shop"\n',
        "setup.py": "from setuptools import setup\n",
        "README.md": "# Shop\n",
        "CHANGELOG.md": "# Changes\n",
        "opencode.jsonc": '{\n  // ours\n  "permission": {"edit": {"*": "allow", "migrations/*": "deny",\n'
        '    "migrations/README.md": "allow",},},\n}\n',
        "src/shop/cart.py": "import six\nnow = datetime.utcnow()\n",
        "src/shop/compat.py": "import six  # keep\n",
        "src/shop/api/views.py": "def old_total(): ...\n",
        "src/shop/価格.py": "税率 = 8  # 旧税率\n",
        "migrations/0001_initial.py": "now = datetime.utcnow()\n",
        "migrations/README.md": "How to migrate.\n",
        "tests/test_cart.py": "from shop.api.views import old_total\n",
        "docs/usage.md": "Call old_total. 旧税率\n",
    },
    "go": {
        "go.mod": "module example.com/svc\n",
        "Makefile": "test:\n\t@true\ngenerate:\n\t@true\n",
        "cmd/svc/main.go": 'import "io/ioutil"\n',
        "internal/store/store.go": 'import "io/ioutil"\n',
        "internal/store/store_test.go": 'import "io/ioutil"\n',
        "internal/legacy/v1.go": "package legacy\n",
        "internal/legacy/v1_test.go": "package legacy\n",
        "api/user.proto": "string nickname = 2;\n",
        "gen/user.pb.go": "Nickname string\n",
        "vendor/x/y.go": 'import "io/ioutil"\n',
    },
    "spring": {
        "pom.xml": "<project/>\n",
        "README.md": "# Gateway\n",
        "CHANGELOG.md": "# Changes\n",
        "src/main/resources/application.yml": "codec:\n  max-buffer-size: 10MB\n",
        "src/main/java/com/example/Gateway.java": "class Gateway { RestTemplate client; }\n",
        "src/test/java/com/example/GatewayTest.java": "class GatewayTest {}\n",
        "docs/tuning.md": "# Tuning\n",
    },
}
