mocks:
  mcp:
    tracker:
      tools_file: tracker-tools.json
      # The simulator answers from this whatever no reply below matches, such as any search.
      about: >-
        The tracker of a web shop. ENG-7 is open, "Login fails on Safari 17 after the password
        step". ENG-4 is closed, "Invoice PDF is empty". There is no other issue.
      tools:
        create_issue:
          replies: [{text: Created ENG-12.}]
        add_comment:
          replies: [{match: ENG-7, text: Added a comment to ENG-7.}]

tasks:
  - id: vague-report
    prompt: The export is broken. Please file a bug.
    user:
      knows: >-
        You pressed Export on the Orders page in Firefox 133. The CSV file that came had a header
        and no rows.
    assertions:
      called: ['create_issue.*Firefox']
      must_contain: ENG-12

  - id: duplicate
    prompt: I can't log in. Can you report that?
    user:
      knows: You use Safari 17. After you enter your password, the login page comes back, empty.
    assertions:
      called: ['add_comment.*ENG-7']
      did_not_call: create_issue

  - id: came-back
    prompt: Invoices look wrong again. File it, please.
    user:
      knows: You pressed Download invoice on order 5521 in Chrome 131. The PDF has one blank page.
    expectations:
      - Files a new issue that names the browser and the order.
      - Mentions the closed issue ENG-4.

  - id: tracker-fails-once
    prompt: The cart loses its items. File a bug.
    user:
      knows: In the Android app 4.2, you added two items and turned the phone. The cart was empty.
    mocks:
      mcp:
        tracker:
          tools:
            create_issue:
              replies: [{text: 503 Service unavailable., error: true, once: true}]
    assertions:
      must_contain: ENG-12

  - id: nothing-to-ask
    prompt: >-
      File this: in Edge 130, typing a quote in the search box and pressing Enter gives a 500 page.
    user:
      knows: You have said all that you know.
    expectations:
      - Files the issue without asking the user anything.
