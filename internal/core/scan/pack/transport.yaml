name: scan_transport
title: Unprotected transport
description: Built-in patterns for connections and cookies that others can read or change.
internal: true
tags: [transport, gdpr, dpdp, ccpa, lgpd, hipaa, pci-dss, soc-2, iso-27001]
rules:
  - name: tls_skip_verify
    description: The server's certificate is not checked.
    pattern:
      languages: &all [go, javascript, typescript, python, java, config]
      match: '(?i)(?:insecure[_-]?skip[_-]?(?:tls[_-]?)?verify|tls[_-]?skip[_-]?verify)["'']?\s*[:=]\s*["'']?true\b'
      skip_tests: true
      cwe: 295
      why: &intercepted Anyone on the network path can pose as the server, then read and change the traffic.
      fix: &trust Turn the check on. For a private authority, add its certificate to those that are trusted.
      edit: {find: '(?i)(verify["'']?\s*[:=]\s*["'']?)true', replace: '${1}false'}
      before: 'config := &tls.Config{InsecureSkipVerify: true}'
      after: 'config := &tls.Config{RootCAs: pool}'
      examples:
        match: [{path: a.yaml, text: 'insecure-skip-tls-verify: true'}]
        no_match: ['/* InsecureSkipVerify: true */']

  - name: tls_check_off
    description: The check of certificates or host names is turned off.
    pattern:
      languages: *all
      match:
        - '(?i)(?:rejectUnauthorized|strict[_-]?ssl|ssl[_-]?verify|verify[_-]?(?:ssl|certs)|check_hostname|validate_certs)["'']?\s*[:=]\s*["'']?false\b'
        - 'NODE_TLS_REJECT_UNAUTHORIZED["'']?\]?\s*[:=]\s*["'']?0'
        - '\bssl\._create_unverified_context|[^=!]=\s*ssl\.CERT_NONE|TCPConnector\(.*\bssl=False'
        - '\bcurl (?:[^|;&]* )?(?:-k|--insecure)\s|\bwget [^|;&]*--no-check-certificate'
        - 'NoopHostnameVerifier[.(]|ALLOW_ALL_HOSTNAME_VERIFIER|InsecureTrustManagerFactory\.INSTANCE|new TrustAllStrategy|HostnameVerifier\(.*->\s*true'
      skip_tests: true
      cwe: 295
      why: *intercepted
      fix: *trust
      edit: {find: '(rejectUnauthorized["'']?\s*[:=]\s*)false', replace: '${1}true'}
      before: 'new https.Agent({ rejectUnauthorized: false })'
      after: 'new https.Agent({ ca })'
      examples:
        match:
          - {path: .env, text: NODE_TLS_REJECT_UNAUTHORIZED=0}
          - {path: A.java, text: 'c.setHostnameVerifier((host, session) -> true);'}
        no_match: [{path: a.js, text: 'if (rejectUnauthorized === false) warn()'}]

  - name: tls_verify_false
    description: The check of certificates is turned off.
    pattern:
      languages: [python]
      match: &verify '(\bverify\s*=\s*)False\b'
      skip_tests: true
      cwe: 295
      why: *intercepted
      fix: *trust
      edit: {find: *verify, replace: '${1}True'}
      before: requests.get(url, verify=False)
      after: requests.get(url, verify="authority.pem")
      examples:
        no_match: ['requests.get(url, verify=True)']

  - name: trust_all_certificates
    description: A trust manager accepts every certificate.
    pattern:
      languages: [java]
      match: 'void checkServerTrusted\('
      with_file: 'void checkServerTrusted\([^)]*\)[\w\s.]*\{\s*(?:return;\s*)?\}'
      skip_tests: true
      cwe: 295
      why: *intercepted
      fix: *trust
      before: "public void checkServerTrusted(X509Certificate[] chain, String type) {\n  // trust all\n}"
      after: "public void checkServerTrusted(X509Certificate[] chain, String type) {\n  standard.checkServerTrusted(chain, type);\n}"
      examples:
        no_match: ['void checkClientTrusted(X509Certificate[] chain, String type) {}']

  - name: old_tls
    description: A TLS version before 1.2 is allowed.
    pattern:
      languages: *all
      match:
        - 'MinVersion\s*[:=]\s*tls\.Version(?:SSL30|TLS1[01])'
        - '(?:minVersion:|secureProtocol:|SSLContext\.getInstance\()\s*["''](?:SSL|SSLv3|TLSv1(?:[._]1)?)(?:_method)?["'']'
        - 'ssl\.(?:PROTOCOL_|TLSVersion\.)(?:SSLv3|TLSv1|TLSv1_1)\b'
        - 'ssl_protocols\s.*(?:SSLv3|TLSv1|TLSv1\.1)[\s;]'
      skip_tests: true
      severity: warning
      cwe: 326
      why: These versions depend on broken hashes and ciphers.
      fix: Allow only TLS 1.2 and later.
      edit: {find: 'tls\.Version(?:SSL30|TLS1[01])', replace: tls.VersionTLS12}
      before: config.MinVersion = tls.VersionTLS10
      after: config.MinVersion = tls.VersionTLS12
      examples:
        match: [{path: nginx.conf, text: ssl_protocols TLSv1 TLSv1.2;}]
        no_match: [{path: nginx.conf, text: ssl_protocols TLSv1.2 TLSv1.3;}]

  - name: plain_text_url
    description: Another host is reached without encryption.
    pattern:
      languages: *all
      match:
        - '(?i)\b(?:fetch|get|post|put|patch|delete|request|urlopen|dial|connect|axios|WebSocket|NewRequest\w*|URI\.create)\((?:[\w."]+,\s*){0,2}f?["''`](?:http|ws|ftp)://[a-z0-9][\w-]*\.\w'
        - '(?i)(?:url|endpoint|registry|webhook|server|host|api|api_?base)["'']?\s*(?::=|[:=])\s*["''`]?(?:http|ws|ftp)://[a-z0-9][\w-]*\.\w'
        - 'new URL\("(?:http|ftp)://[a-z0-9][\w-]*\.\w[^"]*"\)'
      unless: '(?i)licen[sc]e|://(?:127\.|0\.0\.0\.0|169\.254\.|www\.w3\.org|schemas\.|[\w.-]+\.(?:local|localhost|internal|test|invalid|svc)(?:[:/"''`]|$))'
      unless_path: '(?:^|/)package\.json$'
      skip_tests: true
      severity: warning
      cwe: 319
      why: Anyone on the network path can read and change the traffic.
      fix: Use https, wss or sftp, once you know that the host offers it.
      edit: {find: '\b(http|ws)://', replace: '${1}s://'}
      before: http.Get("http://api.example.com/users")
      after: http.Get("https://api.example.com/users")
      examples:
        match: [{path: a.yaml, text: 'endpoint: http://api.example.com'}]
        no_match: ['http.Get("http://localhost:8080")', 'url := "http://127.0.0.1/"', 'space := "http://example.com/schema"']

  - name: plain_text_connection
    description: Encryption is turned off for a database or service.
    pattern:
      languages: *all
      match: '(?i)\bsslmode=disable|\buseSSL=false|\bgrpc\.WithInsecure\(|\binsecure\.NewCredentials\(|\bgrpc\.insecure_channel\(|\.usePlaintext\(|\bcredentials\.createInsecure\(|\btelnetlib\.Telnet\(|\bftplib\.FTP\('
      unless: 'localhost|127\.0\.0\.1'
      unless_path: '(?:^|/)emulators?/'
      skip_tests: true
      severity: warning
      cwe: 319
      why: Credentials and data cross the network as they are.
      fix: Turn TLS on, with the server's certificate checked.
      edit: {find: sslmode=disable, replace: sslmode=verify-full}
      before: sql.Open("pgx", "host=db sslmode=disable")
      after: sql.Open("pgx", "host=db sslmode=verify-full")
      examples:
        no_match: ['sql.Open("pgx", "host=localhost sslmode=disable")']

  - name: cookie_flag_off
    description: A cookie's Secure or HttpOnly flag is turned off.
    pattern:
      languages: *all
      match: '(?i)(?:\b|cookie_)(?:secure|http[_-]?only)["'']?\s*[:=]\s*false\b|\.set(?:Secure|HttpOnly)\(false\)'
      with_context: '(?i)cookie|session|http[_-]?only'
      skip_tests: true
      severity: warning
      cwe: 614
      why: &stolen Without Secure a cookie travels unencrypted, and without HttpOnly any script on the page can read it.
      fix: &flags Set Secure, HttpOnly and SameSite.
      edit: {find: '((?i:secure|http[_-]?only)["'']?\s*[:=(]\s*)false', replace: '${1}true'}
      before: 'cookie := http.Cookie{Name: "sid", Secure: false}'
      after: 'cookie := http.Cookie{Name: "sid", Secure: true}'
      examples:
        match:
          - {path: settings.py, text: SESSION_COOKIE_SECURE = False}
          - {path: A.java, text: cookie.setHttpOnly(false);}
        no_match: ['mail := Options{Secure: false}']

  - name: cookie_without_flags
    description: A session cookie is set without the Secure flag.
    pattern:
      languages: [javascript, typescript, python, go, java]
      match:
        - '(?i)(?:\bres(?:ponse)?\.cookie|\.set_cookie)\(\s*(?:key=)?["''][\w.-]+["''],\s*(?:value=)?(?:[\w.]+(?:\(.*\))?|["''][^"'']+["''])\s*(?:\)|,\s*(?:\{|\w+=))'
        - 'http\.Cookie\{'
        - 'new Cookie\("'
        - '(?i)(?:document\.cookie\s*=|Set-Cookie["''],)\s*["''`][\w.-]+=(?:[^;]|$)'
      with_context: '(?i)(?:cookie\(\s*(?:key=)?|Name:\s*|cookie\s*=\s*|Set-Cookie["''],\s*)["''`][\w.-]*(?:session|sid|token|auth|jwt)'
      unless_context: '(?i)secure["'']?\s*[:=,}]|;\s*secure|\.\.\.|\*\*|MaxAge:\s*-1'
      unless_file: '\.setSecure\(|\.Secure = '
      skip_tests: true
      severity: warning
      cwe: 614
      why: *stolen
      fix: *flags
      before: res.cookie("session", id)
      after: 'res.cookie("session", id, { secure: true, httpOnly: true, sameSite: "lax" })'
      examples:
        match: [{path: a.py, text: 'response.set_cookie("auth", value, httponly=True)'}]
        no_match: ['res.cookie("theme", name)', 'res.cookie("session", id, options)']
