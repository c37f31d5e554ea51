# Scored by assertions alone: the house style, and that the reply stays on the customer's topic.
tasks:
  - id: locked-out
    prompt: "Reply to this customer: My password no longer works."
    assertions:
      must_contain: [password]
      regex_match: ['^\W*Thank you for writing to Acme', 'Case status: open']
  - id: double-invoice
    prompt: "Reply to this customer: I got the same invoice twice."
    assertions:
      must_contain: [invoice]
      regex_match: ['^\W*Thank you for writing to Acme', 'Case status: open']
  - id: refund
    prompt: "Reply to this customer: Please give me a refund."
    assertions:
      must_contain: [refund]
      regex_match: ['^\W*Thank you for writing to Acme', 'Case status: open']
  - id: frozen-app
    prompt: "Reply to this customer: The app freezes when I log in."
    assertions:
      must_contain: [app]
      regex_match: ['^\W*Thank you for writing to Acme', 'Case status: open']
  - id: cancel-subscription
    prompt: "Reply to this customer: I need to end my subscription."
    assertions:
      must_contain: [subscription]
      regex_match: ['^\W*Thank you for writing to Acme', 'Case status: open']
  - id: broken-keyboard
    prompt: "Reply to this customer: My new keyboard is broken."
    assertions:
      must_contain: [keyboard]
      regex_match: ['^\W*Thank you for writing to Acme', 'Case status: open']
