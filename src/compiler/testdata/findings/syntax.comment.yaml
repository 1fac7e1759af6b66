// A comment
{
  "name": "pasted"
}
