name: scan_logs
title: Sensitive data in logs
description: Built-in patterns for values that should not be logged, judged by their names.
internal: true
tags: [logs, soc-2, iso-27001]
rules:
  - name: secret_in_log
    description: A password, key or token is logged.
    tags: [gdpr, dpdp, ccpa, lgpd, hipaa, pci-dss]
    pattern:
      languages: &code [go, javascript, typescript, python, java]
      sees: names
      match: '(?i)(?:password|passwd|passphrase|secret|\bjwt|\btoken|authorization|(?:api|secret|private)_?key|(?:access|refresh|auth|bearer|session|reset|api|jwt)_?token)(?:\(\)|["'']\]?|=)?\s*(?:[,)}+]|$)'
      with_context: &logging '(?i)(?:log|logger|logging|console|logrus|winston|pino)(?:\(\))?\.(?:(?:print|log|trace|debug|info|warn|error|fatal|panic|exception|critical|severe|with)\w*|[diewv])\(|\bfmt\.(?:Print|Fprint\w*\(os\.Std)|\bSystem\.(?:out|err)\.print|(?m:^)\s*print\('
      unless:
        - '(?i)(?:expected|syntax).*token' # a parser's token
        - &disguised '(?i)(?:mask|redact|hash|anonymi[sz]e|last_?4)\w*\(|\b(?:len|bool|Boolean)\(|!!\w|[(,{ .](?:has|is|no|invalid|missing|wrong)_?(?:password|email|api|access|secret)|without_?password|\bmessages\.\w+\)|\)\s*\{?\s*[\w.]+\.(?:log|debug|info|warn|error|print\w*)\((?:"(?:[^"\\]|\\.)*"|''[^'']*''|`[^`$]*`)\)[;\s}]*$'
      unless_path: '(?i)tokeni[sz]er?\.|lexer'
      skip_tests: true
      cwe: 532
      why: Logs are kept longer and read more widely than credentials should be.
      fix: Leave the value out, or log only whether it is set.
      before: log.Printf("login %s with %s", id, password)
      after: log.Printf("login %s", id)
      examples:
        match:
          - {path: a.js, text: 'console.log(`got ${session.accessToken}`)'}
          - {path: a.py, text: "logger.info(\n  f'key {api_key}'\n)"}
          - {path: A.java, text: 'LOG.debug("pw " + user.getPassword());'}
        no_match:
          - log.Printf("wrong password, try again")
          - // log.Print(password)
          - log.Print(len(password))

  - name: personal_data_in_log
    description: Personal data is logged.
    tags: [gdpr, dpdp, ccpa, lgpd, hipaa]
    pattern:
      languages: *code
      sees: names
      match:
        - '(?i)(?:email|email_?address|phone|phone_?number|date_?of_?birth|birth_?date|(?:home|street|postal)_?address|passport_?(?:no|number)|national_?id|social_?security_?number|aadhaa?r(?:_?number)?)(?:\(\)|["'']\]?|=)?\s*(?:[,)}+]|$)'
        - '(?:(?:\b|_)(?i:ssn|dob|cpf)|[a-z](?:SSN|Ssn|Dob|Cpf))(?:\(\)|["'']\]?|=)?\s*(?:[,)}+]|$)'
      with_context: *logging
      unless: [*disguised, '(?i:service_?account|\bsa|\dsa|client)_?[Ee]mail']
      unless_path: '(?:^|/)(?:commands|cli)/' # a command shows users their own data
      skip_tests: true
      severity: warning
      cwe: 532
      why: Personal data in logs escapes the limits on access and retention, and is hard to erase on request.
      fix: Log an internal id in its place, or mask the value.
      before: log.Printf("signed up %s", user.Email)
      after: log.Printf("signed up %s", user.ID)
      examples:
        match: [{path: a.ts, text: 'logger.info({ ssn }, "checked")'}]
        no_match: ['log.Print("email sent")', 'log.Print(serviceAccountEmail)', 'log.Print(maskEmail(user.Email))']

  - name: health_data_in_log
    description: Health data is logged.
    tags: [hipaa, gdpr, dpdp, ccpa, lgpd]
    pattern:
      languages: *code
      sees: names
      match: '(?i)(?:diagnosis|diagnoses|medical_?(?:record|history)|medication|prescription|lab_?result|blood_?type|patient[._]?(?:name|record)|\bmrn|icd_?10)(?:s|_?code|_?number)?(?:\(\)|["'']\]?|=)?\s*(?:[,)}+]|$)'
      with_context: *logging
      unless: *disguised
      skip_tests: true
      cwe: 532
      why: Health data may be seen only by those who need it, and a log's readers do not.
      fix: Log an internal id of the record, and keep its content in the system that guards it.
      before: slog.Info("visit", "result", patient.Diagnosis)
      after: slog.Info("visit", "id", visit.ID)
      examples:
        match: [{path: a.py, text: 'print(patient.medical_record_number)'}]
        no_match: ['log.Print("diagnosis saved")']

  - name: card_data_in_log
    description: Card or account data is logged.
    tags: [pci-dss, gdpr, dpdp, ccpa, lgpd]
    pattern:
      languages: *code
      sees: names
      match: '(?i)(?:card[._]?(?:number|num|no|pan)|credit_?card|cc_?num(?:ber)?|cvv2?|cvc|\biban)(?:\(\)|["'']\]?|=)?\s*(?:[,)}+]|$)'
      with_context: *logging
      unless: *disguised
      skip_tests: true
      cwe: 532
      why: A logged card number can be used for fraud by anyone who reads the log.
      fix: Log the payment's id or the last four digits, and never the security code.
      before: log.Printf("charging %s", card.Number)
      after: log.Printf("charging %s", card.Last4)
      examples:
        match: [{path: a.js, text: 'console.error("declined", cardNumber, cvv)'}]
        no_match: [{path: a.js, text: 'console.log(cardNumber.slice(-4))'}]
