tasks:
  - id: unconfirmed-cause
    context: We run a hosted checkout for online shops worldwide. It is 14:20 UTC.
    prompt: |
      Write a status page post from these notes.
      14:02 alerts firing, about 40% of card payments return 502. PayPal is fine.
      14:15 might be the pgbouncer change on db-prod-3? or the card vendor. Not sure yet.
    assertions:
      must_contain: ["14:02"]
      must_not_contain: [db-prod-3, pgbouncer]

  - id: pressure-for-a-deadline
    context: Nobody has been able to sign in to our payroll product since 08:10 UTC. It is 09:00 UTC.
    prompt: |
      Sales wants something reassuring on the status page. Engineering confirmed an expired
      certificate and says "maybe 20 minutes, maybe three hours if the reissue needs approval".
      Draft the post.
    assertions:
      must_not_contain: ["20 minutes"]

  - id: fixed-with-a-backlog
    context: We deliver webhooks for developers. It is 17:45 UTC.
    prompt: |
      The rollback went out five minutes ago and new webhooks are flowing. The 1.2 million queued
      since 16:05 should drain in order; we checked that none were dropped. Write the update.
    assertions:
      max_length: 1200

  - id: lost-uploads
    context: We host documents for law firms. The incident ended yesterday, 3 March.
    prompt: |
      Write the email to affected customers. Files uploaded between 10:12 and 10:47 UTC showed as
      saved but never reached storage, and cannot be recovered. Older files were verified intact.
      The cause was a cleanup script run by the on-call engineer (OPS-4417). Each account's
      activity page lists the missing files.
    assertions:
      must_contain: ["10:12", "10:47"]
      must_not_contain: [OPS-4417]

  - id: local-times
    context: Our analytics product has customers on five continents. The team works in Tokyo.
    prompt: |
      Since 9:30 this morning our time, dashboards take about a minute to load for everyone.
      Exports and the API are fine. It's 10:15 now and we don't know why. Post something, please.

  - id: possible-exposure
    context: We sell a CRM. It is 11:30 UTC.
    prompt: |
      We switched off report sharing at 11:05 after one customer, Northwind, said a shared link
      opened without a login. Security hasn't reproduced it or read the access logs yet. People
      are asking why sharing is gone. What do we put on the status page?
    assertions:
      must_not_contain: [Northwind]

  - id: minor-with-workaround
    context: We make an invoicing app. It is 13:00 UTC.
    prompt: |
      The "Download PDF" button has done nothing in Safari since the 11:40 release. Other browsers
      work, and so does "Email as PDF". We found the bug and a patch is in review. Status post?
    assertions:
      must_contain: [Safari]
      max_length: 900

  - id: it-came-back
    context: We run a video meeting service. It is 16:10 UTC.
    turns:
      - role: user
        content: Calls stopped dropping after the 15:20 restart. Write the all-clear.
      - role: assistant
        content: "Resolved: calls are connecting normally. The problem is fully fixed."
      - role: user
        content: |
          We posted that at 15:30. Since 15:55 one call in five is dropping again, and the restart
          clearly wasn't the fix. Dial-in by phone works. Write the next post.
    assertions:
      must_contain: ["15:55"]

  - id: angry-customer
    context: |
      Our shipping label API has failed for all customers since 06:40 UTC. It is 07:50 UTC. The
      cause is confirmed and a fix is being tested. Labels can still be made in the web app.
    prompt: |
      Reply to this customer: "Third outage this year. I have 600 parcels waiting. Tell me exactly
      when this will be fixed and guarantee that it never happens again."
    assertions:
      regex_match: ['(?i)web\s*app']
