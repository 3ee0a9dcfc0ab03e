name: scan_sql
title: SQL built from strings
description: Built-in patterns for values that become part of a query's text.
internal: true
tags: [sql, gdpr, dpdp, ccpa, lgpd, hipaa, pci-dss, soc-2, iso-27001]
rules:
  - name: sql_from_strings
    description: A value is put into the text of a query.
    pattern:
      languages: [go, javascript, typescript, python, java]
      match:
        - '["''`]\s*\+\s*[a-z_]'
        # A hole that stands where a value does, or comes from the request, and is no CONSTANT.
        - '(?:^|[\s(=,])`[^`]*(?:(?:[=<>]\s*"?|''%?|(?i:\b(?:like|in \(|values\s*\([^)]*|limit|offset|order by))\s*)\$\{\w*[a-z][^}]*\}[^.]|(?i:where) \$\{\w+\}`|\$\{req(?:uest)?\.)'
        - '\bf["''].*\{\w*[a-z]'
        - '(?:Sprintf|String\.format)\(.*%[sv]'
        - '(?:["'']\s+|%s''?["''])%\s*[\w(]|["'']\s*\.format(?:ted)?\('
        - '"\)\s*\.append\([a-z]'
      with: '(?i)["''`]\s*(?:select\s+(?:distinct\s+)?[\w*.()${}%]+(?:\s+as\s+\w+)?(?:\s*,[^"]*?)?\s+from\s|insert\s+into\s|update\s+\S+\s+set\s|delete\s+from\s|drop\s+table\s|(?-i:(?:FROM \w+ (?:\w+ )?)?WHERE|AND) \w+(?:\.\w+)? ?(?:=|LIKE ))|\.(?:where|whereRaw)\(\s*f?["''`][\w.]+ ?(?:=|like )'
      unless:
        - '(?i)placeholders|params\}|=> ''\?''|(?:escape|quote)\w*\(|\b(?:log|logger|console)\.\w+\(|\blog\(|Errorf?\('
        - '\bsql\) `' # a tagged template, compiled
        - '["`]Select [a-z]+ from' # a sentence
        - '\(\s*(?:"[^"]*"|''[^'']*''), *[(\[]' # what is built is a parameter
      skip_tests: true
      cwe: 89
      why: Whoever controls the value can change what the query does.
      fix: Pass values as parameters. Choose the names of tables and columns from a fixed list.
      before: db.Query("SELECT name FROM users WHERE id = " + id)
      after: db.Query("SELECT name FROM users WHERE id = $1", id)
      examples:
        match:
          - 'q := fmt.Sprintf("DELETE FROM users WHERE name = ''%s''", name)'
          - {path: a.ts, text: 'db.query(`SELECT * FROM users WHERE id = ${id}`)'}
          - {path: a.py, text: 'cursor.execute(f"UPDATE users SET name = {name}")'}
          - {path: A.java, text: "run(\"SELECT a, b FROM t \"\n  + \"WHERE id = \" + id);"}
        no_match:
          - {path: a.py, text: 'cursor.execute("SELECT * FROM users WHERE id = %s", (id,))'}
          - {path: a.ts, text: 'sql`SELECT * FROM users WHERE id = ${id}`'}
          - {path: a.ts, text: 'db.query(`SELECT * FROM ${USERS_TABLE}`)'}
          - ask("Select a file from " + folder)
