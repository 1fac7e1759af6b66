notes:
  payment: >-
    For any problem with a payment, the rider opens the ride under History in the app and taps Dispute.
    We return wrong charges to the card within five days.
  broken_bike: >-
    When a bike is broken, the rider stops riding, leaves it at a station and presses the red spanner button.
    That ride is free.
  parking: >-
    When a bike cannot be parked, the rider taps Find a Dock in the app, which shows the nearest free dock.
    It also adds fifteen free minutes.
  login: >-
    A rider who cannot get into their account taps Send Me a Link on the app's first screen.
    The link comes by email and works for one hour.
  lost_item: >-
    A rider who lost something visits our depot at 4 Canal Street, open on weekdays from nine to five.
    We keep found things for thirty days.
