voice: Write a shop listing of two or three plain sentences from the facts. Invent nothing.
market:
  uk: Write British English. Give sizes in centimetres.
  us: Write American English. Give sizes in inches.
  de: Write German, and address the reader as "Sie". Give sizes in centimetres.
safety:
  candles: A burning candle must not be left alone.
  toys: Small parts are a danger to children under three.
