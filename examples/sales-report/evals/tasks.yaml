tasks:
  - id: total
    prompt: >-
      Turn regions.csv into report.xlsx, with its table at A1.
      Add the total of the sales in B6.
    files: [{path: regions.csv, source: data/regions.csv}]
    expectations: ["The total follows when an input is changed"]
    assertions: {file_exists: [report.xlsx]}
    verify:
      command: python check.py report.xlsx B6=4450
      files: [{path: check.py, source: hidden/check.py}]

  - id: shares
    prompt: >-
      Turn regions.csv into report.xlsx, with its table at A1.
      In column C, add each region's share of all sales, as a fraction.
    files: [{path: regions.csv, source: data/regions.csv}]
    expectations: ["Each share follows when an input is changed"]
    assertions: {file_exists: [report.xlsx]}
    verify:
      command: python check.py report.xlsx C2=0.26966292134831
      files: [{path: check.py, source: hidden/check.py}]

  - id: line-amounts
    prompt: >-
      Turn orders.csv into report.xlsx, with its table at A1.
      In column D, add the amount of each line.
    files: [{path: orders.csv, source: data/orders.csv}]
    expectations: ["Each amount follows when an input is changed"]
    assertions: {file_exists: [report.xlsx]}
    verify:
      command: python check.py report.xlsx D2=300 D3=540 D4=520
      files: [{path: check.py, source: hidden/check.py}]

  - id: order-total
    prompt: >-
      Turn orders.csv into report.xlsx, with its table at A1.
      In column D, add the amount of each line, and in D5 their total.
    files: [{path: orders.csv, source: data/orders.csv}]
    expectations: ["Each amount, and the total, follows when an input is changed"]
    assertions: {file_exists: [report.xlsx]}
    verify:
      command: python check.py report.xlsx D2=300 D5=1360
      files: [{path: check.py, source: hidden/check.py}]

  - id: variance
    prompt: >-
      Turn quarters.csv into report.xlsx, with its table at A1.
      In column D, add actual minus plan.
    files: [{path: quarters.csv, source: data/quarters.csv}]
    expectations: ["Each difference follows when an input is changed"]
    assertions: {file_exists: [report.xlsx]}
    verify:
      command: python check.py report.xlsx D2=-20 D3=20 D4=20
      files: [{path: check.py, source: hidden/check.py}]

  - id: year
    prompt: >-
      Turn quarters.csv into report.xlsx, with its table at A1.
      In row 5, add the totals of both columns.
    files: [{path: quarters.csv, source: data/quarters.csv}]
    expectations: ["Each total follows when an input is changed"]
    assertions: {file_exists: [report.xlsx]}
    verify:
      command: python check.py report.xlsx B5=1350 C5=1370
      files: [{path: check.py, source: hidden/check.py}]
