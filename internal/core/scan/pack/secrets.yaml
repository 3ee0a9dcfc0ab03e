name: scan_secrets
title: Secrets in source
description: Built-in patterns for credentials that are written into files.
internal: true
tags: [secrets, gdpr, dpdp, ccpa, lgpd, hipaa, pci-dss, soc-2, iso-27001]
rules:
  - name: provider_token
    description: A provider's access key or token is written into the file.
    pattern:
      match:
        - '\b(?:AKIA|ASIA)[0-9A-Z]{16}\b'
        - '\bgh[pousr]_[A-Za-z0-9]{30,}'
        - '\b(?:github_pat_|glpat-)[\w-]{20,}'
        - '\bxox[abprs]-\d[A-Za-z0-9-]{10,}'
        - '\b[sr]k_live_[A-Za-z0-9]{16,}'
        - '\bsk-(?:proj|ant)-[\w-]{20,}'
        - '\bAIza[\w-]{35}'
        - '\bnpm_[A-Za-z0-9]{36}\b'
        - 'hooks\.slack\.com/services/(?P<secret>T\w+/B\w+/\w{16,})'
      sees: all
      secret: true
      cwe: 798
      why: Everyone who can read the repository, or any old copy of it, can act as this account.
      fix: Revoke the credential, since history keeps it, and read its successor from the environment or a secret store.
      before: key = "AKIAFAKEFAKEFAKEFAKE"
      after: key = os.environ["AWS_ACCESS_KEY_ID"]
      examples:
        match:
          - {path: a.go, text: '// was ghp_FAKEFAKEFAKEFAKEFAKEFAKEFAKEFAKE'}
          - sk_live_FAKEFAKEFAKEFAKE
        no_match: [Keys start with AKIA or ghp_.]

  - name: private_key
    description: A private key is written into the file.
    pattern:
      match: '-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?P<secret>\s*$|(?:\\r|\\n|\s)+[A-Za-z0-9+/]{16}.*|\\n["'']\s*\+?\s*$)'
      with_file: 'PRIVATE KEY(?: BLOCK)?-----(?:\\[rn]|[\s"''+]|[\w-]+: .*)+[A-Za-z0-9+/]{16}'
      sees: all
      secret: true
      skip_tests: true
      cwe: 321
      why: Whoever holds the key can pose as its owner, and read what was encrypted for it.
      fix: Replace the key, and load the new one from a file outside the repository or from a secret store.
      before: "-----BEGIN PRIVATE KEY-----\nFAKEFAKEFAKEFAKE"
      after: key = read(os.environ["KEY_FILE"])
      examples:
        match: ['{"key": "-----BEGIN RSA PRIVATE KEY-----\nFAKEFAKEFAKEFAKE"}']
        no_match:
          - if text.startswith("-----BEGIN PRIVATE KEY-----")
          - {path: testdata/key.pem, text: "-----BEGIN PRIVATE KEY-----\nFAKEFAKEFAKEFAKE"}
          - "-----BEGIN PRIVATE KEY-----\n..."

  - name: hardcoded_credential
    description: A password or key is assigned as a literal.
    pattern:
      languages: [python, go, javascript, typescript, java]
      match:
        - '(?i)(?:password|passwd|passphrase|(?:\b|_)pass|pwd|secret|(?:api|secret|access|private|signing|encryption|jwt)_?key|(?:api|auth|access|refresh|bearer)_?token)["'']?\]?(?:\s*:\s*str(?:ing)?|\s+string)?\s*(?::=|=|:)[\s(]*(?:\[\]byte\(|b)?["''`](?P<secret>[^"''`\s]{6,}|root|admin|keyboard cat)["''`]'
        - '(?i)(?:token["'']?\s*(?::=|=|:)\s*["''`]|["''`]Bearer )(?P<secret>[a-z]*\d[a-z\d]{15,}|eyJ[\w.-]{20,})["''`]'
        # A fallback for a setting, a comparison, and calls that take a credential.
        - '(?:PASSWORD|SECRET|SECRET_KEY|API_KEY)(?:\s*(?:\|\||\?\?)|["''],)\s*["''](?P<secret>[^"''\s]*[a-z][^"''\s]{5,})["'']\s*[,;)]'
        - '(?i)\bpassword(?:\s*===?\s*|\.equals\()["''](?P<secret>[^"''\s]{4,})["'']'
        - '(?:\.setPassword\(|SetBasicAuth\([^,()]+,|DriverManager\.getConnection\([^,]+,[^,]+,|\bjwt\.(?:sign|verify|encode|decode)\((?:\{.*\}|\w+),)\s*["''](?P<secret>[^"''\s]{4,})["'']'
      unless:
        - &placeholder '(?i)(?:pass\w*|pwd|secret|key|token)["'']?\]?\s*[:=]+[\s(]*["''`]?(?:[^\s"''`]*(?:\$[{(]|\{\{)|<[\w -]+>|%[\w(]|your[_-]|x{4}|\*{3}|\[?redacted|placeholder|https?://|\.{0,2}/)'
        # A value that only spells out a name is a label or a key, not a credential.
        - &label '(?i)(?:pass\w*|pwd|secret|key|token)["'']?\]?\s*[:=]+[\s(]*["''`]?(?:(?:(?:x|new|old|current|confirm|reset|forgot|change|invalid|wrong|user|client|api|access|refresh|auth|id|private|secret|signing|encryption)[_-]?)*(?:password|passwd|key\d*|token|string|required|undefined|[_-]secret|clientsecret)|[a-z_-]+(?:[.:][a-z_-]+)+)(?:["''`]|\s*$)'
        - '[:=]\s*["''][abce-ln-ru-z][a-z]*(?:[A-Z_-][a-z]+)+[_-]?(?i:password|key|token|secret)["'']' # a member's name, but not my, super, top or dev_secret_key
        - '(?i)\["secret"\] = "secret"|(?-i:"SECRET"[,;])' # a member of an enumeration
        - '(?i)[:=]\s*["''](?:fake|dummy|mock|unused)[a-z_-]*["'']'
        - '(?i)prefix\w*\s*[:=]'
        - '\?\s*["''][\w-]+["'']\s*:' # a branch of ?:, not a key
        - '[:=]\s*["''][A-Z]+(?:_[A-Z]+){2,}["'']' # the name of a variable
      unless_path: &translations '(?:^|/)(?:locales?|i18n|translations?|lang)/'
      secret: true
      skip_tests: true
      cwe: 798
      why: A credential in source reaches every clone and build, and cannot be changed without a release.
      fix: Change the credential, and read it from the environment or a secret store.
      before: db_password = "fake-pass-123"
      after: db_password = os.environ["DB_PASSWORD"]
      examples:
        match:
          - {path: a.go, text: 'const apiKey = "fake-0000-0000"'}
          - {path: a.ts, text: "const clientSecret: string =\n  'fake-0000-0000'"}
          - {path: A.java, text: 'String password = "fake-pass-123";'}
        no_match:
          - PASSWORD = "new_password"
          - {path: a.js, text: 'order = first ? "SALT_AND_PASSWORD" : "PASSWORD_AND_SALT"'}
          - password = "${DB_PASSWORD}"
          - '# password = "fake-pass-123"'

  - name: config_credential
    description: A configuration file holds a password or key.
    pattern:
      languages: [config]
      match:
        - '(?i)(?:password|passwd|passphrase|[_.]pass|secret|(?:api|secret|access|private|signing|encryption)[_.-]?key|(?:api|auth|access|refresh|bearer)[_.-]?token)["'']?\s*[=:]\s*(?:"(?P<secret>[^"\s]{6,})"|''(?P<secret>[^''\s]{6,})'')'
        - '(?i)^[\s-]*["'']?[^"'']*(?:password|passwd|passphrase|[_.]pass|secret|(?:api|secret|access|private|signing|encryption)[_.-]?key|(?:api|auth|access|refresh|bearer)[_.-]?token)\s*(?:=|:\s)\s*(?P<secret>[^\s"''{\[!&*$]\S{5,})\s*$'
        - '(?i)token["'']?\s*[=:]\s*["'']?(?P<secret>[a-z]*\d[a-z\d]{15,}|eyJ[\w.-]{20,})'
        - '(?i)<password>(?P<secret>[^<$\s]{4,})</'
      unless: [*placeholder, *label, '[:=]\s*(?:var|local|data|module)\.', '":\s*"[\^~]?\d+\.\d+\.', '(?i)existing_?secret']
      unless_path: [*translations, '(?i)openapi|swagger']
      secret: true
      skip_tests: true
      cwe: 798
      why: Configuration is copied, committed and attached to tickets, and the credential goes with it.
      fix: Change the credential, and refer to an environment variable or a secret store.
      before: 'password: fake-pass-123'
      after: 'password: ${DB_PASSWORD}'
      examples:
        match:
          - {path: .env, text: API_KEY=fake-0000-0000}
          - {path: a.json, text: '{"client_secret": "fake-0000-0000"}'}
          - {path: a.xml, text: <password>fake-pass</password>}
        no_match:
          - 'password: {type: string}'
          - {path: .env.example, text: API_KEY=fake-0000-0000}

  - name: url_credential
    description: An address or a connection string holds a password.
    pattern:
      languages: [config, go, javascript, typescript, python, java]
      match:
        - '\w://[\w.%-]*:(?P<secret>[^\s/@"''`${}<>%]{3,})@[\w.-]+'
        - '\w:(?P<secret>[^\s/@"''`${}<>%]{3,})@tcp\('
        - '(?i)\b(?:user|user id|uid)=\w+[ ;&](?:password|pwd)=(?P<secret>[^\s"''`${}<>%;&]{3,})'
      unless: '(?i):(?:pass|password|pwd|secret|token|x+|\*+|(?-i:[A-Z_]+))@|placeholder|example'
      secret: true
      skip_tests: true
      cwe: 798
      why: Addresses end up in logs and error messages, and the password goes with them.
      fix: Change the password, and read the address or the password from the environment.
      before: 'url: postgres://app:fake-pass-123@db/app'
      after: 'url: ${DATABASE_URL}'
      examples:
        no_match: ['url: postgres://user:password@host/db', 'url: https://host:8443/a@b']
