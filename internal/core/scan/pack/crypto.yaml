name: scan_crypto
title: Weak cryptography
description: Built-in patterns for weak ciphers, hashes, keys and randomness.
internal: true
tags: [crypto, gdpr, dpdp, ccpa, lgpd, hipaa, pci-dss, soc-2, iso-27001]
rules:
  - name: weak_hash
    description: MD5 or SHA-1 is used.
    pattern:
      languages: &code [python, go, javascript, typescript, java]
      match: &weak_hash
        - '\b(?:md4|md5|sha1)\.(?:New|Sum)\('
        - '\bhashlib\.(?:md5|sha1)\('
        - '(?i)(?:createHash\)?|hashlib\.new|MessageDigest\.getInstance|subtle\.digest)\(\s*["''`](?:md[245]|sha-?1)["''`]'
        - '\b(?:(?:DigestUtils|Hashing)\.(?:md5|sha1)\w*|(?:CryptoJS|hashes)\.(?:MD5|SHA1)|(?:MD5|SHA1)\.new)\('
        - '(?:[=(,:]|return)\s*(?:md5|sha1)\(\w'
      unless:
        - &harmless '(?i)usedforsecurity\s*=\s*False|pwned'
        - '\.(?:slice|substring|substr)\(0,|digest\(\)\[:\d' # a digest that is cut short is a label
        # A digest that only names or compares things is no weakness.
        - '[a-z](?:Path|Url|Id|Name|Suffix)\b|(?:\b|_)(?:id|suffix)\s*:?=[^=]'
        - '(?i)(?:file|dir|folder)_?name|read_?file|stringify|\(config'
      unless_context:
        - &password '(?i)passw(?:or)?d|passphrase|\bpwd?\b|\bpass\)|(?:secret|token|api_?key).*\z'
        - '(?i)etag|cache|checksum|gravatar|fingerprint|uuid|dedup|content-?md5|websocket|(?:path|config|source|content|file|dir|asset|schema|query)_?(?:hash|digest)|hash_?(?:file|dir|content|object)|file_?(?:md5|sha1)|(?:md5|sha1)_?file|thumbprint'
      unless_file: '(?i)webpack|rspack|babel|\bswc\b'
      unless_path: '(?:^|/)(?:webpack|emulators?|uploads?)/'
      skip_tests: true
      severity: warning
      cwe: 328
      why: Two inputs with the same MD5 or SHA-1 digest can be made on purpose.
      fix: Use SHA-256. Stored digests must be computed again.
      edit: {find: '(hashlib\.|(?:createHash|hashlib\.new)\(\s*["''`])(?i:md5|sha1)\b', replace: '${1}sha256'}
      before: digest = hashlib.md5(data).hexdigest()
      after: digest = hashlib.sha256(data).hexdigest()
      examples:
        match:
          - {path: a.go, text: 'sum := md5.Sum(data)'}
          - {path: a.js, text: "crypto.createHash('sha1')"}
          - {path: A.java, text: 'MessageDigest.getInstance("SHA-1")'}
        no_match: ['checksum = hashlib.md5(data)', 'hashlib.md5(data, usedforsecurity=False)', '"""Do not call hashlib.md5(data)."""']

  - name: weak_secret_hash
    description: A password, token or secret is hashed with MD5 or SHA-1.
    pattern:
      languages: *code
      match: *weak_hash
      with_context: *password
      unless: *harmless
      skip_tests: true
      cwe: 328
      why: Whoever gets a digest can try billions of guesses a second. For passwords, SHA-256 is too quick as well.
      fix: Hash passwords with Argon2id, scrypt or bcrypt, sign with HMAC-SHA-256, and make tokens from random bytes.
      before: stored = hashlib.md5(password).hexdigest()
      after: stored = hashlib.scrypt(password, salt=salt, n=2**14, r=8, p=5)
      examples:
        match: ["def hash_password(text):\n  return hashlib.sha1(text)"]
        no_match: [hashlib.md5(data)]

  - name: weak_cipher
    description: A broken cipher, or ECB mode, is used.
    pattern:
      languages: *code
      match:
        - '\b(?:des\.New(?:TripleDES)?Cipher|rc4\.NewCipher|blowfish\.NewCipher)\('
        - '(?i)create(?:De)?cipher(?:iv)?\(\s*["''`](?:des|rc[24]|bf|[\w-]+-ecb)'
        - '\bcrypto\.createCipher\(|\bCryptoJS\.(?:DES|TripleDES|RC4|mode\.ECB)\b'
        - '\b(?:DES3?|ARC[24]|Blowfish)\.new\(|\.MODE_ECB\b|\bmodes\.ECB\(|\balgorithms\.(?:TripleDES|ARC4|Blowfish)\('
        - '(?i)\bCipher\.getInstance\(\s*"(?:DES|RC[24]|Blowfish|AES"|AES/ECB)|\bKeyGenerator\.getInstance\("(?:DES|RC[24]|Blowfish)'
      skip_tests: true
      cwe: 327
      why: DES and RC4 can be broken, short blocks repeat, and ECB shows which parts of a message are equal.
      fix: Use AES-GCM or ChaCha20-Poly1305, with a new nonce for each message.
      before: cipher = AES.new(key, AES.MODE_ECB)
      after: cipher = AES.new(key, AES.MODE_GCM)
      examples:
        match:
          - {path: a.go, text: 'block, err := des.NewCipher(key)'}
          - {path: a.ts, text: 'createCipheriv("aes-128-ecb", key, null)'}
          - {path: A.java, text: 'Cipher.getInstance("AES")'}
        no_match: [{path: A.java, text: 'Cipher.getInstance("RSA/ECB/OAEPPadding")'}]

  - name: short_key
    description: An RSA key has fewer than 2048 bits.
    pattern:
      languages: *code
      match: '(?:rsa\.GenerateKey\([\w.]+,|RSA\.generate\(|modulusLength:|key_size\s*=|(?i:gen|generator|kpg)\.initialize\()\s*(?:512|768|1024)\b'
      with_file: '(?i)rsa'
      skip_tests: true
      cwe: 326
      why: Short RSA keys can be factored.
      fix: Use 3072 bits, or an elliptic curve.
      edit: {find: '\b(?:512|768|1024)\b', replace: '3072'}
      before: key = RSA.generate(1024)
      after: key = RSA.generate(3072)
      examples:
        match: [{path: a.go, text: 'rsa.GenerateKey(rand.Reader, 1024)'}]

  - name: weak_random
    description: A predictable generator makes a value that must not be guessed.
    pattern:
      languages: [javascript, typescript, python, java]
      sees: names
      match: '\bMath\.random\(|\brandom\.(?:random|randint|randrange|choices?|getrandbits|sample)\(|\bnew (?:java\.util\.)?Random\(|\bRandomStringUtils\.random'
      # The value is named as a secret, or stands in a function that makes one.
      with_context: &unguessable '(?i)(?:token|secret|password|nonce|salt|otp|session|csrf|(?:api|encryption)_?key|(?:reset|verification|auth)_?code|\b(?:pin|iv)\b).*\z|(?:gen|generate|new|make|create|random|issue)_?\w*(?:token|secret|password|nonce|salt|otp|session_?id|api_?key|(?:reset|verification|auth)_?code)\s*[(=:]'
      unless: &timing '(?i)SystemRandom|jitter|delay|backoff|sleep|timeout|sampl(?:ing|e_?rate)'
      unless_path: '(?:^|/)(?:dev|emulators?)/'
      skip_tests: true
      cwe: 338
      why: A few outputs of such a generator give away the rest.
      fix: Use crypto.randomUUID or crypto.randomBytes, Python's secrets, or SecureRandom.
      edit: {find: '\bnew Random\(\)', replace: new java.security.SecureRandom()}
      before: const token = Math.random().toString(36)
      after: const token = crypto.randomUUID()
      examples:
        match: [{path: a.py, text: 'otp = random.randint(0, 999999)'}]
        no_match: [const jitter = Math.random() * 100]

  - name: weak_random_go
    description: math/rand makes a value that must not be guessed.
    pattern:
      languages: [go]
      sees: names
      match: '\brand\.(?:Int|Uint|Read|Float|N\()'
      with_context: *unguessable
      unless: *timing
      with_file: '"math/rand(?:/v2)?"'
      unless_file: '(?m)^\s*(?:import )?"crypto/rand"'
      skip_tests: true
      cwe: 338
      why: The package math/rand makes no promise that its values cannot be predicted.
      fix: Use crypto/rand.
      before: "import \"math/rand\"\nvar token = rand.Int63()"
      after: "import \"crypto/rand\"\nvar token = rand.Text()"
      examples:
        no_match: ["import \"math/rand\"\nvar delay = rand.Intn(10)"]
