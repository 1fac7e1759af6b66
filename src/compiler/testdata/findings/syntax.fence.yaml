```yaml
name: pasted
```
