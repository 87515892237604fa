tables:
  companies:
    key: [id]
    columns:
      id: integer
      name: text
      capital: decimal(12,2)
      founded: date
