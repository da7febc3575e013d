"""Layouts in which people write secrets, values to put in them, and talk that holds none."""

import string

from tests.tokens import ALNUM

# <X> stands for a password, and <K> for a key.
LAYOUTS = [
    # A label and its value
    "Password (staging): <X>",
    "Log in as admin with password <X> and look around.",
    "pw: <X>",
    "SSH password: <X>",
    "- **Router password:** <X>",
    "The password of the old server was <X>, I think.",
    'The password is "<X>" now.',
    "Try `DB_PASSWORD=<X>` first.",
    "(the password is <X>)",
    "Password: **<X>**",
    "Password:\n<X>",
    "The API key that we use in production is <K>.",
    # Tables
    "| Host | User | Password | Note |\n|---|---|---|---|\n| db | sa | <X> | old |",
    "|Host|Password|\n|-|-|\n|a|none|\n|b|<X>|",
    "> | Password (prod) | Host |\n> | --- | --- |\n> | `<X>` | db |",
    "| Password | <X> | changed in May |",
    "| Name | Token |\n|---|---|\n| CI | <K> |",
    "host\tpassword\tport\ndb\t<X>\t5432",
    # Names
    "DB_PASSWORD_ADMIN=<X>",
    "export SMTP_PASS='<X>' # mail",
    'dbPassword = "<X>"',
    'const dbPassword: string = "<X>";',
    "S3_KEY=<K>",
    "SECRET_KEY = '<X>'",
    "SECRET_KEY_BASE: <K>",
    # Formats
    '{"user": "sa", "password": "<X>", "port": 5432}',
    "db:\n  password: >-\n    <X>\n  port: 5432",
    "<Password><X></Password>",
    '<property name="password" value="<X>"/>',
    # Connection strings, SQL and flags
    "Server=db;Uid=sa;Pwd=<X>;",
    '"Server=db;Password=<X>;Database=shop"',
    "CREATE ROLE shop WITH PASSWORD '<X>' LOGIN;",
    "alter user shop identified with caching_sha2_password by '<X>';",
    "GRANT ALL ON `shop`.* TO 'shop'@'%' IDENTIFIED BY '<X>';",
    "mysql -u root -p<X> shop",
    "Run `mariadb -p<X>` there.",
    "mongosh -u shop -p <X> --quiet",
    "restic --password <X> snapshots",
    # Other languages
    "Passwort: <X>",
    "Datenbankpasswort: <X>",
    "Contraseña: <X>",
    "La contraseña del servidor es <X>.",
    "Mot de passe : <X>",
    "ПАРОЛЬ: <X>",
    "İlk parola: <X>",
    "密码：<X>",
    "账号admin，密码<X>，请保存",
    "パスワード：「<X>」",
    "비밀번호는 <X>입니다",
    "| 主机 | 密码 |\n|---|---|\n| db | <X> |",
]

# Kinds that a user test found missing. They are apart, since the docs give figures for LAYOUTS.
LATER_LAYOUTS = [
    # A label over a list
    "Passwords:\n- staging: <X>",
    "## Passwords\n\n- staging: in the vault\n\n- prod: <X>",
    "**Passwords for the shop:**\n1. **Old server:** `<X>`",
    "- Passwords:\n\t- staging\n\t\t- admin user - <X> (since May)",
    "> Passwords:\n> * none yet\n> * <X>",
    "passwords:\n  staging: <X>",
    "API keys:\n- maps: <K>",
    # SQL
    "IDENTIFIED BY '<X>'",
    "CREATE USER shop\n  IDENTIFIED WITH mysql_native_password BY '<X>';",
    "create user shop\n  identified by '<X>';",
    # A user and a password
    "curl -u admin:<X> https://example.invalid/",
    "curl -X POST https://example.invalid/ -su ada@example.org:<X>",
    "creds: admin / <X>",
    "creds: admin:<X>",
    "Credentials (staging): `Administrator` / `<X>`",
    "user/pass: admin/<X>",
    # A file's name
    "db password: <X>.md",
    "Notes/Password <X>.md",
    "See [[Notes/pw <X>.txt]].",
]

TALK = [
    "Password (staging): in 1Password",
    "Log in as admin with password authentication turned off.",
    "The password must have 8-64 characters, as NIST SP800-63B says.",
    "Passwords are hashed with PBKDF2WithHmacSHA256.",
    "Password hashing: bcrypt12",
    "The password reset broke in commit: 4f9a2c1",
    "Fixed the password form in PR#412 (v2.3.1).",
    "Fixed password reset! See [the 2FA notes](#v2-password).",
    "Send the password to Ada2@example.org.",
    "Password: [[Staging access 2026]]",
    "Password changed: 2026-01-05",
    "| Password | Required |\n|---|---|\n| see vault | yes |\n| `$DB_PASSWORD` | no |",
    "| `password` | `string` | The user's password |",
    "| `password` | VARCHAR(255) | NOT NULL |",
    "| Host | Password |\n|---|---|\n| db-prod-01 | 1Password |",
    "| Key | Action |\n|---|---|\n| Ctrl+Shift+F5 | Reload |",
    "| Test | Pass |\n|---|---|\n| unit | 120/120 |\n| e2e | 14-of-15 |",
    "PASSWORD_MIN_LENGTH=123456",
    "PASSWORD_STORE=keyring",
    "DB_PASSWORD_FILE=/run/secrets/db1",
    "passwordEncoder = Argon2Encoder",
    "password = hash256(raw)",
    "Hash the password with `bcrypt(base64(sha384(data:$pw)))` first.",
    'API_KEY = re.compile(r"[A-Z0-9]{16}$")',
    "Log in with a password:\n\n`aria2c --ftp-user ada`",
    "--slot {empty|password|fido2|pkcs#11}",
    "mysqlx://<username>:<password>@<host>:<port>",
    "| `--password` | E2E-encrypted, and asked for if left out |",
    "Run `ssh ada_Lab@192.168.0.12`, which asks for your password.",
    "The hotkey is `Ctrl/Cmd+Shift+T`.",
    """{"password":"","host":"db01.local"}""",
    "connect(password='',host='db01')",
    "password: Option<String>",
    '"password": "Choose a password"',
    'fields = ["password", "username"]',
    "S3_KEY=uploads/a8Fk2LmQ9zXw4TbR7yNc",
    "KMS_KEY_ID=4f9a2c1e-77b0-4c1d-9e2f-0a1b2c3d4e5f",
    "Server=db;Uid=sa;Pwd=<password>;",
    "PWD=/home/ada/shop2",
    "mysql -u root -p shop2026",
    "mysql -u root -p$MYSQL_PASSWORD -P3306",
    "docker run --name mysql -p3306:3306 mysql",
    "docker run --name mongo -p 27017:27017 mongo",
    "sshpass -e ssh -p 222222 host",
    "A row is identified by 'customer'.",
    "Second pass: retry-v2-loader",
    "All tests pass on python3 now.",
    "Login: ada1990",
    "Join at https://meet.example.org/j/1?pwd=aUUxNzF0ak81czZHaUk0",
    "R1(config)# service password-encryption",
    "Das Passwort ist im Tresor.",
    "Contraseña: obligatoria",
    "密码：至少8位，使用SHA256加密",
    "密码使用bcrypt2加密",
    "Passwords:\n- staging: in 1Password\n- prod: $PROD_PASSWORD\n- rotated: 2026-01-05",
    "## Passwords\n- Hashing: bcrypt12\n- Standard: SP800-63B\n- Client: KeePass2 or newer",
    "Password:\n- username: deploy01\n- host: server01",
    "## Passwords\n- in the vault\n\n## Hosts\n- staging: server01",
    "- Passwords:\n  - in the vault\n- Staging: server01",
    "## Password managers\n- Linux: KeePass2",
    "## Passwords\n- First open the form\n- ![](Form1.png)\n- ![[Form2.png]]",
    "Keys:\n- reload: Ctrl+Shift+F5",
    "IDENTIFIED BY '<password>'",
    "IDENTIFIED BY RANDOM PASSWORD",
    "A row is identified by 'user123', and a build is identified by SHA256.",
    "curl -u admin:$PASSWORD https://example.invalid/",
    "curl -u admin https://example.invalid:8443/",
    "curl -O https://example.invalid/a && docker run -u 100000:100000 shop",
    "creds: admin / see 1Password",
    "creds: secrets/staging1",
    "Login: Google / Office365",
    "login: https://sso2.example.org/start",
    "Second pass: node / python3",
    "password: see secrets/db1.md",
    "password: Staging2026.md",
    "Password reset 2024.md",
    "Notes/Password Policy2024.md",
    "Password form Login@2x.png",
    "S3_KEY=a8Fk2LmQ9zXw4TbR7yNc.png",
]


def generated_password(chance, symbols="!@#$%^&*-_+?"):
    """Twelve to twenty characters, with both cases, a digit and a symbol."""
    kinds = [string.ascii_lowercase, string.ascii_uppercase, string.digits, symbols]
    characters = [chance.choice(kind) for kind in kinds]
    characters += chance.choices("".join(kinds), k=chance.randint(8, 16))
    chance.shuffle(characters)
    return "".join(characters)


def filled(layout, value):
    return layout.replace("<X>", value).replace("<K>", value)


def value_for(layout, chance):
    return "".join(chance.choices(ALNUM, k=32)) if "<K>" in layout else generated_password(chance)
