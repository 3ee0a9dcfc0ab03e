# Needs --smtp. The new colleague needs no account.
# "fermata check" warns that the caller chooses who answers. That is meant: the form collects papers, and approves nothing.
name: employee_onboarding
title: Employee onboarding
description: Collects a new colleague's signed contract, with reminders, and brings in their manager after a week.

inputs:
  name: {type: string, required: true}
  email: {type: email, required: true}
  manager: {type: email, required: true}

outputs:
  complete: {type: boolean}
  laptop: {type: string}

expose: [complete]

rules:
  - name: collect_papers
    do:
      - set: {complete: false}
      - human:
          title: "Welcome, {{ name }}"
          description: Please send us these before your first day.
          assignees: ["{{ email }}"]
          fields:
            contract: {type: file, label: Signed contract, required: true}
            laptop: {type: string, options: [Linux, macOS, Windows], required: true}
            remote: {type: boolean, label: I will work from home}
            address: {type: text, label: Where to send the laptop, show_when: form.remote == true, require_when: form.remote == true}
          into: papers
          notify:
            - email:
                to: "{{ assignees }}"
                subject: "Papers for {{ name }}'s first day"
                body: "We still need the signed contract. [Upload it here]({{ link }})."
              retry: {attempts: 5, backoff: 1m}
          remind_every: 2d
          escalate:
            after: 7d
            to: ["{{ manager }}"]
            notify:
              - email:
                  to: "{{ assignees }}"
                  subject: "{{ name }} has not sent their papers"
                  body: "A week has passed. Please get in touch, or [fill in the form for them]({{ link }})."
                retry: {attempts: 5, backoff: 1m}
          expires_in: 14d
          on_expire:
            - email:
                to: "{{ manager }}"
                subject: "Onboarding of {{ name }} has lapsed"
                body: No papers came within two weeks.
              retry: {attempts: 5, backoff: 1m}
            - stop: {}

  - name: hand_to_hr
    do:
      - email:
          to: hr@example.com
          subject: "Papers of {{ name }}"
          body: |
            The signed contract is attached.

            - Laptop: {{ papers.laptop }}
            - Send it to: {{ papers.remote == true ? papers.address : "the office" }}
          attach: "{{ papers.contract }}"
        retry: {attempts: 5, backoff: 1m}
      - set: {complete: true, laptop: "{{ papers.laptop }}"}

tests:
  - name: the contract is required, and goes to HR
    inputs: &kim {name: Kim, email: kim@example.com, manager: lee@example.com}
    answers:
      - {values: {laptop: Linux}, by: kim@example.com, kind: user, refused: true}
      - values:
          laptop: Linux
          contract: {name: contract.pdf, type: application/pdf, size: 0, digest: "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}
        by: kim@example.com
        kind: user
    effects: [{}]
    expect: {status: completed, outputs: {complete: true, laptop: Linux}}
  - name: the manager hears when it lapses
    inputs: *kim
    answers: [expire]
    effects: [{}]
    expect: {status: completed, outputs: {complete: false}}
