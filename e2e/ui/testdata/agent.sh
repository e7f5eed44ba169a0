# The agent of the tour. It prints an event stream in Claude Code's format, so that its runs have tool calls and a cost.
tool() { printf '{"type":"assistant","message":{"content":[{"type":"tool_use","name":"%s","input":{"path":"%s"}}]}}\n' "$1" "$2"; }
finish() { printf '{"type":"result","result":"%s","total_cost_usd":%s,"usage":{"input_tokens":%s,"output_tokens":2100}}\n' "$@"; }

tool Read api/src/routes.ts
tool Grep api/src
case $item in
PJR-7K2M)
	sed 's/^routes.post("\/basket".*/&\nroutes.get("\/wish-list", signedIn, wishList.show);\nroutes.put("\/wish-list\/:sku", signedIn, wishList.add);/
		s/^import { basket }.*/import { basket, wishList } from ".\/handlers";/' "$BED/api/src/routes.ts" >../api/src/routes.ts
	put ../api/src/wishlist.ts 'export const limit = 200;'
	put ../web/src/SaveForLater.tsx 'export const SaveForLater = ({ sku }: Props) => (
  <button onClick={() => wishList.add(sku)}>Save for later</button>
);'
	put docs/guide.md 'A signed-in shopper can save up to 200 products for later.'
	finish 'Added `GET` and `PUT /wish-list` to the API, and a button to the product page.\n\nThe list holds 200 products.' 0.42 61000
	;;
PJR-4N8Q)
	put ../web/.github/workflows/ci.yml 'on: [push, pull_request]'
	finish 'The workflow now runs for pull requests too.' 0.11 14000
	;;
PJR-9TXD)
	put ../api/src/rounding.ts 'export const cents = Math.floor;'
	finish 'Totals are rounded once, at the end.' 0.27 38000
	;;
PJR-2HVC)
	tool Edit web/src/OrderHistory.tsx
	mark working
	while :; do sleep 1; done
	;;
*)
	put "../api/src/change-$call.ts" 'export {};'
	finish 'Done.' "0.1$call" 22000
	;;
esac
